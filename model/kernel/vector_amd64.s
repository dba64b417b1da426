#include "go_asm.h"
#include "textflag.h"

// In every kernel AX counts elements up to CX, a positive multiple of eight.
#define NEXT(loop) ADDQ $8, AX; CMPQ AX, CX; JLT loop
#define CONSTANT(bits, x, y) MOVL $bits, DX; VMOVD DX, x; VPBROADCASTD x, y
#define ONE 0x3f800000

// FOLD reduces the lanes of Y0 into X0's first.
#define FOLD(OP) \
	VEXTRACTF128 $1, Y0, X1; OP X1, X0, X0; \
	VPERMILPS $0x4e, X0, X1; OP X1, X0, X0; \
	VPERMILPS $0xb1, X0, X1; OP X1, X0, X0

// func addScaledGroups(y, x *float32, n int, scale float32)
TEXT ·addScaledGroups(SB), NOSPLIT, $0-28
	MOVQ         y+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSS scale+24(FP), Y1
	XORQ         AX, AX

loop:
	VMOVUPS     (DI)(AX*4), Y0
	VFMADD231PS (SI)(AX*4), Y1, Y0
	VMOVUPS     Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func addProductGroups(y, a, b *float32, n int)
TEXT ·addProductGroups(SB), NOSPLIT, $0-32
	MOVQ y+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), BX
	MOVQ n+24(FP), CX
	XORQ AX, AX

loop:
	VMOVUPS     (DI)(AX*4), Y0
	VMOVUPS     (SI)(AX*4), Y1
	VFMADD231PS (BX)(AX*4), Y1, Y0
	VMOVUPS     Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func affineGroups(y, x *float32, n int, scale, shift float32)
TEXT ·affineGroups(SB), NOSPLIT, $0-32
	MOVQ         y+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSS scale+24(FP), Y1
	VBROADCASTSS shift+28(FP), Y2
	XORQ         AX, AX

loop:
	VMOVUPS     (SI)(AX*4), Y0
	VFMADD213PS Y2, Y1, Y0
	VMOVUPS     Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func dotGroups(a, b *float32, n int) float32
TEXT ·dotGroups(SB), NOSPLIT, $0-28
	MOVQ   a+0(FP), DI
	MOVQ   b+8(FP), SI
	MOVQ   n+16(FP), CX
	VXORPS Y0, Y0, Y0
	XORQ   AX, AX

loop:
	VMOVUPS     (DI)(AX*4), Y1
	VFMADD231PS (SI)(AX*4), Y1, Y0
	NEXT(loop)
	FOLD(VADDPS)
	VMOVSS      X0, ret+24(FP)
	VZEROUPPER
	RET

// func sumGroups(x *float32, n int) float32
TEXT ·sumGroups(SB), NOSPLIT, $0-20
	MOVQ   x+0(FP), DI
	MOVQ   n+8(FP), CX
	VXORPS Y0, Y0, Y0
	XORQ   AX, AX

loop:
	VADDPS (DI)(AX*4), Y0, Y0
	NEXT(loop)
	FOLD(VADDPS)
	VMOVSS X0, ret+16(FP)
	VZEROUPPER
	RET

// func maxGroups(x *float32, n int) float32
TEXT ·maxGroups(SB), NOSPLIT, $0-20
	MOVQ    x+0(FP), DI
	MOVQ    n+8(FP), CX
	VMOVUPS (DI), Y0
	XORQ    AX, AX

loop:
	VMAXPS (DI)(AX*4), Y0, Y0
	NEXT(loop)
	FOLD(VMAXPS)
	VMOVSS X0, ret+16(FP)
	VZEROUPPER
	RET

// func keepWherePositiveGroups(y, gate *float32, n int)
TEXT ·keepWherePositiveGroups(SB), NOSPLIT, $0-24
	MOVQ   y+0(FP), DI
	MOVQ   gate+8(FP), SI
	MOVQ   n+16(FP), CX
	VXORPS Y1, Y1, Y1
	XORQ   AX, AX

loop:
	VCMPPS  $1, (SI)(AX*4), Y1, Y0 // 0 < gate
	VANDPS  (DI)(AX*4), Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func expGroups(x *float32, n int, scale, shift float32)
// exp(v) = 2^k·exp(r) with k = round(v/ln 2), and exp(r) by its series up to r^5.
TEXT ·expGroups(SB), NOSPLIT, $0-24
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	VBROADCASTSS scale+16(FP), Y4
	VBROADCASTSS shift+20(FP), Y5
	CONSTANT(0xc1f00000, X6, Y6)   // expLow
	CONSTANT(0x41f00000, X7, Y7)   // expHigh
	CONSTANT(0x3fb8aa3b, X8, Y8)   // 1/ln 2
	CONSTANT(0x3f317218, X9, Y9)   // ln 2
	CONSTANT(ONE, X10, Y10)
	CONSTANT(0x3f000000, X11, Y11) // 1/2
	CONSTANT(0x3e2aaaab, X12, Y12) // 1/6
	CONSTANT(0x3d2aaaab, X13, Y13) // 1/24
	CONSTANT(0x3c088889, X14, Y14) // 1/120
	XORQ         AX, AX

loop:
	VMOVUPS      (DI)(AX*4), Y0
	VFMADD213PS  Y5, Y4, Y0
	VCMPPS       $5, Y6, Y0, Y3 // not below expLow
	VMAXPS       Y6, Y0, Y0
	VMINPS       Y7, Y0, Y0
	VMULPS       Y8, Y0, Y1
	VROUNDPS     $0, Y1, Y1
	VFNMADD231PS Y9, Y1, Y0
	VMOVAPS      Y14, Y2
	VFMADD213PS  Y13, Y0, Y2
	VFMADD213PS  Y12, Y0, Y2
	VFMADD213PS  Y11, Y0, Y2
	VFMADD213PS  Y10, Y0, Y2
	VFMADD213PS  Y10, Y0, Y2
	VCVTPS2DQ    Y1, Y1
	VPSLLD       $23, Y1, Y1
	VPADDD       Y1, Y2, Y2
	VANDPS       Y3, Y2, Y2
	VMOVUPS      Y2, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func overOnePlusGroups(x *float32, n int, numerator, shift float32)
TEXT ·overOnePlusGroups(SB), NOSPLIT, $0-24
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	VBROADCASTSS numerator+16(FP), Y1
	VBROADCASTSS shift+20(FP), Y2
	CONSTANT(ONE, X3, Y3)
	XORQ         AX, AX

loop:
	VADDPS  (DI)(AX*4), Y3, Y0
	VDIVPS  Y0, Y1, Y0
	VADDPS  Y2, Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

// func adamGroups(weights, grad, mean, square *float32, n int, s *AdamStep)
TEXT ·adamGroups(SB), NOSPLIT, $0-48
	MOVQ         weights+0(FP), DI
	MOVQ         grad+8(FP), SI
	MOVQ         mean+16(FP), R8
	MOVQ         square+24(FP), R9
	MOVQ         n+32(FP), CX
	MOVQ         s+40(FP), BX
	VBROADCASTSS AdamStep_GradScale(BX), Y8
	VBROADCASTSS AdamStep_Beta1(BX), Y9
	VBROADCASTSS AdamStep_Beta2(BX), Y10
	VBROADCASTSS AdamStep_Alpha(BX), Y11
	VBROADCASTSS AdamStep_Epsilon(BX), Y12
	VBROADCASTSS AdamStep_Keep(BX), Y13
	CONSTANT(0x26901d7d, X14, Y14) // gradFloor
	XORQ         AX, AX

loop:
	VMOVUPS      (SI)(AX*4), Y0
	VFMADD213PS  Y14, Y8, Y0
	VMOVUPS      (R8)(AX*4), Y1
	VSUBPS       Y0, Y1, Y1
	VFMADD213PS  Y0, Y9, Y1
	VMOVUPS      Y1, (R8)(AX*4)
	VMULPS       Y0, Y0, Y0
	VMOVUPS      (R9)(AX*4), Y2
	VSUBPS       Y0, Y2, Y2
	VFMADD213PS  Y0, Y10, Y2
	VMOVUPS      Y2, (R9)(AX*4)
	VSQRTPS      Y2, Y2
	VADDPS       Y12, Y2, Y2
	VDIVPS       Y2, Y1, Y1
	VMULPS       (DI)(AX*4), Y13, Y3
	VFNMADD231PS Y11, Y1, Y3
	VMOVUPS      Y3, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET
