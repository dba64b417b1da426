#include "go_asm.h"
#include "textflag.h"

// Every tile keeps six rows of c in registers while it walks down b.
//   R0 the tile; R1-R6 rows of a; R7 the row of b; R8 the depth that is left;
//   R9 and R10 the steps of a and b; R11 a row of c.
#define BEGIN \
	LDP (tile_a+0)(R0), (R1, R2); LDP (tile_a+16)(R0), (R3, R4); LDP (tile_a+32)(R0), (R5, R6); \
	MOVD tile_b(R0), R7; MOVD tile_depth(R0), R8; MOVD tile_aStep(R0), R9; MOVD tile_bStep(R0), R10

#define NEXT(loop) SUBS $1, R8; BNE loop

#define ROW_OF_C(i) MOVD (tile_c+8*i)(R0), R11

// The row of b is in V24-V27, and V28 has an element of a in each lane.
#define ELEMENT_OF_A(a) VLD1R.P (a)(R9), [V28.S4]

#define ROWS(OP) \
	OP(0, R1, V0, V1, V2, V3); OP(1, R2, V4, V5, V6, V7); OP(2, R3, V8, V9, V10, V11); \
	OP(3, R4, V12, V13, V14, V15); OP(4, R5, V16, V17, V18, V19); OP(5, R6, V20, V21, V22, V23)

#define LOAD16(i, a, c0, c1, c2, c3) ROW_OF_C(i); VLD1 (R11), [c0.S4, c1.S4, c2.S4, c3.S4]
#define STORE16(i, a, c0, c1, c2, c3) ROW_OF_C(i); VST1 [c0.S4, c1.S4, c2.S4, c3.S4], (R11)
#define STEP16(i, a, c0, c1, c2, c3) \
	ELEMENT_OF_A(a); \
	VFMLA V24.S4, V28.S4, c0.S4; VFMLA V25.S4, V28.S4, c1.S4; \
	VFMLA V26.S4, V28.S4, c2.S4; VFMLA V27.S4, V28.S4, c3.S4

#define LOAD4(i, a, c0, c1, c2, c3) ROW_OF_C(i); VLD1 (R11), [c0.S4]
#define STORE4(i, a, c0, c1, c2, c3) ROW_OF_C(i); VST1 [c0.S4], (R11)
#define STEP4(i, a, c0, c1, c2, c3) ELEMENT_OF_A(a); VFMLA V24.S4, V28.S4, c0.S4

// func tile16NEON(t *tile)
TEXT ·tile16NEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	ROWS(LOAD16)
	BEGIN

loop:
	VLD1.P (R7)(R10), [V24.S4, V25.S4, V26.S4, V27.S4]
	ROWS(STEP16)
	NEXT(loop)
	ROWS(STORE16)
	RET

// func tile4NEON(t *tile)
TEXT ·tile4NEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	ROWS(LOAD4)
	BEGIN

loop:
	VLD1.P (R7)(R10), [V24.S4]
	ROWS(STEP4)
	NEXT(loop)
	ROWS(STORE4)
	RET
