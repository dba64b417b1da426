#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// In every kernel R7 counts down the elements that are left, from a positive multiple of eight.
#define NEXT(step, loop) SUBS $step, R7; BNE loop
#define CONSTANT(bits, v) MOVD $bits, R8; VDUP R8, v.S4
#define ONE 0x3f800000

// TOTAL adds up the lanes of V0 and V1 in F0.
#define TOTAL VFADD(1, 0, 0); VFADDP(0, 0, 0); VFADDP(0, 0, 0)

// func addScaledGroups(y, x *float32, n int, scale float32)
TEXT ·addScaledGroups(SB), NOSPLIT, $0-28
	MOVD  y+0(FP), R0
	MOVD  x+8(FP), R1
	MOVD  n+16(FP), R7
	FMOVS scale+24(FP), F4
	VDUP  V4.S[0], V4.S4

loop:
	VLD1   (R0), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	VFMLA  V4.S4, V2.S4, V0.S4
	VFMLA  V4.S4, V3.S4, V1.S4
	VST1.P [V0.S4, V1.S4], 32(R0)
	NEXT(8, loop)
	RET

// func addProductGroups(y, a, b *float32, n int)
TEXT ·addProductGroups(SB), NOSPLIT, $0-32
	MOVD y+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R2
	MOVD n+24(FP), R7

loop:
	VLD1   (R0), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	VLD1.P 32(R2), [V4.S4, V5.S4]
	VFMLA  V4.S4, V2.S4, V0.S4
	VFMLA  V5.S4, V3.S4, V1.S4
	VST1.P [V0.S4, V1.S4], 32(R0)
	NEXT(8, loop)
	RET

// func affineGroups(y, x *float32, n int, scale, shift float32)
TEXT ·affineGroups(SB), NOSPLIT, $0-32
	MOVD  y+0(FP), R0
	MOVD  x+8(FP), R1
	MOVD  n+16(FP), R7
	FMOVS scale+24(FP), F4
	FMOVS shift+28(FP), F5
	VDUP  V4.S[0], V4.S4
	VDUP  V5.S[0], V5.S4

loop:
	VLD1.P 32(R1), [V2.S4, V3.S4]
	VMOV   V5.B16, V0.B16
	VMOV   V5.B16, V1.B16
	VFMLA  V4.S4, V2.S4, V0.S4
	VFMLA  V4.S4, V3.S4, V1.S4
	VST1.P [V0.S4, V1.S4], 32(R0)
	NEXT(8, loop)
	RET

// func dotGroups(a, b *float32, n int) float32
TEXT ·dotGroups(SB), NOSPLIT, $0-28
	MOVD a+0(FP), R0
	MOVD b+8(FP), R1
	MOVD n+16(FP), R7
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16

loop:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	VLD1.P 32(R1), [V4.S4, V5.S4]
	VFMLA  V4.S4, V2.S4, V0.S4
	VFMLA  V5.S4, V3.S4, V1.S4
	NEXT(8, loop)
	TOTAL
	FMOVS  F0, ret+24(FP)
	RET

// func sumGroups(x *float32, n int) float32
TEXT ·sumGroups(SB), NOSPLIT, $0-20
	MOVD x+0(FP), R0
	MOVD n+8(FP), R7
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16

loop:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	VFADD(2, 0, 0)
	VFADD(3, 1, 1)
	NEXT(8, loop)
	TOTAL
	FMOVS  F0, ret+16(FP)
	RET

// func maxGroups(x *float32, n int) float32
TEXT ·maxGroups(SB), NOSPLIT, $0-20
	MOVD x+0(FP), R0
	MOVD n+8(FP), R7
	VLD1 (R0), [V0.S4, V1.S4]

loop:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	VFMAX(2, 0, 0)
	VFMAX(3, 1, 1)
	NEXT(8, loop)
	VFMAX(1, 0, 0)
	VFMAXV(0, 0)
	FMOVS  F0, ret+16(FP)
	RET

// func keepWherePositiveGroups(y, gate *float32, n int)
TEXT ·keepWherePositiveGroups(SB), NOSPLIT, $0-24
	MOVD y+0(FP), R0
	MOVD gate+8(FP), R1
	MOVD n+16(FP), R7

loop:
	VLD1   (R0), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	VFCMGT_ZERO(2, 2)
	VFCMGT_ZERO(3, 3)
	VAND   V2.B16, V0.B16, V0.B16
	VAND   V3.B16, V1.B16, V1.B16
	VST1.P [V0.S4, V1.S4], 32(R0)
	NEXT(8, loop)
	RET

// HORNER sets next to coefficient + r·sum, where r is V0.
#define HORNER(coefficient, sum, next) VMOV coefficient.B16, next.B16; VFMLA V0.S4, sum.S4, next.S4

// func expGroups(x *float32, n int, scale, shift float32)
// exp(v) = 2^k·exp(r) with k = round(v/ln 2), and exp(r) by its series up to r^5.
TEXT ·expGroups(SB), NOSPLIT, $0-24
	MOVD  x+0(FP), R0
	MOVD  n+8(FP), R7
	FMOVS scale+16(FP), F16
	FMOVS shift+20(FP), F17
	VDUP  V16.S[0], V16.S4
	VDUP  V17.S[0], V17.S4
	CONSTANT(0xc1f00000, V18) // expLow
	CONSTANT(0x41f00000, V19) // expHigh
	CONSTANT(0x3fb8aa3b, V20) // 1/ln 2
	CONSTANT(0x3f317218, V21) // ln 2
	CONSTANT(ONE, V22)
	CONSTANT(0x3f000000, V23) // 1/2
	CONSTANT(0x3e2aaaab, V24) // 1/6
	CONSTANT(0x3d2aaaab, V25) // 1/24
	CONSTANT(0x3c088889, V26) // 1/120

loop:
	VLD1   (R0), [V1.S4]
	VMOV   V17.B16, V0.B16
	VFMLA  V16.S4, V1.S4, V0.S4
	VFCMGE(18, 0, 5)            // not below expLow
	VFMAX(18, 0, 0)
	VFMIN(19, 0, 0)
	VFMUL(20, 0, 1)
	VFCVTNS(1, 4)               // k
	VSCVTF(4, 1)
	VFMLS  V21.S4, V1.S4, V0.S4 // r
	HORNER(V25, V26, V2)
	HORNER(V24, V2, V3)
	HORNER(V23, V3, V2)
	HORNER(V22, V2, V3)
	HORNER(V22, V3, V2)
	VSHL   $23, V4.S4, V4.S4
	VADD   V4.S4, V2.S4, V2.S4
	VAND   V5.B16, V2.B16, V2.B16
	VST1.P [V2.S4], 16(R0)
	NEXT(4, loop)
	RET

// func overOnePlusGroups(x *float32, n int, numerator, shift float32)
TEXT ·overOnePlusGroups(SB), NOSPLIT, $0-24
	MOVD  x+0(FP), R0
	MOVD  n+8(FP), R7
	FMOVS numerator+16(FP), F1
	FMOVS shift+20(FP), F2
	VDUP  V1.S[0], V1.S4
	VDUP  V2.S[0], V2.S4
	CONSTANT(ONE, V3)

loop:
	VLD1   (R0), [V0.S4]
	VFADD(3, 0, 0)
	VFDIV(0, 1, 0)
	VFADD(2, 0, 0)
	VST1.P [V0.S4], 16(R0)
	NEXT(4, loop)
	RET

#define STEP_FIELD(offset, v) MOVWU offset(R4), R8; VDUP R8, v.S4

// func adamGroups(weights, grad, mean, square *float32, n int, s *AdamStep)
TEXT ·adamGroups(SB), NOSPLIT, $0-48
	MOVD weights+0(FP), R0
	MOVD grad+8(FP), R1
	MOVD mean+16(FP), R2
	MOVD square+24(FP), R3
	MOVD n+32(FP), R7
	MOVD s+40(FP), R4
	STEP_FIELD(AdamStep_GradScale, V16)
	STEP_FIELD(AdamStep_Beta1, V17)
	STEP_FIELD(AdamStep_Beta2, V18)
	STEP_FIELD(AdamStep_Alpha, V19)
	STEP_FIELD(AdamStep_Epsilon, V20)
	STEP_FIELD(AdamStep_Keep, V21)
	CONSTANT(0x26901d7d, V22) // gradFloor

loop:
	VLD1.P 16(R1), [V2.S4]
	VMOV   V22.B16, V0.B16
	VFMLA  V16.S4, V2.S4, V0.S4 // g
	VFMUL(0, 0, 1)              // g²
	VLD1   (R2), [V2.S4]
	VFSUB(0, 2, 2)
	VFMLA  V17.S4, V2.S4, V0.S4 // the new mean
	VST1.P [V0.S4], 16(R2)
	VLD1   (R3), [V2.S4]
	VFSUB(1, 2, 2)
	VFMLA  V18.S4, V2.S4, V1.S4 // the new square
	VST1.P [V1.S4], 16(R3)
	VFSQRT(1, 1)
	VFADD(20, 1, 1)
	VFDIV(1, 0, 0)
	VLD1   (R0), [V2.S4]
	VFMUL(21, 2, 2)
	VFMLS  V19.S4, V0.S4, V2.S4
	VST1.P [V2.S4], 16(R0)
	NEXT(4, loop)
	RET
