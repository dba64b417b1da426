#include "go_asm.h"
#include "textflag.h"
#include "tile_amd64.h"

#define ROWS16(OP) \
	OP(0, R8, Y0, Y1); OP(1, R9, Y2, Y3); OP(2, R10, Y4, Y5); \
	OP(3, R11, Y6, Y7); OP(4, R12, Y8, Y9); OP(5, R13, Y10, Y11)

#define STEP16(i, a, c0, c1) VBROADCASTSS (a)(AX*1), Y14; VFMADD231PS Y12, Y14, c0; VFMADD231PS Y13, Y14, c1
#define LOAD16(i, a, c0, c1) ROW_OF_C(i); VMOVUPS (AX), c0; VMOVUPS 32(AX), c1
#define STORE16(i, a, c0, c1) ROW_OF_C(i); VMOVUPS c0, (AX); VMOVUPS c1, 32(AX)

// Only a narrow tile is masked, since AMD's masked stores are slow. There are no
// registers to spare for the masks, so they wait on the stack.
#define MASKS VMOVDQU (SP), Y12; VMOVDQU 32(SP), Y13
#define LOAD_MASKED(i, a, c0, c1) ROW_OF_C(i); VMASKMOVPS (AX), Y12, c0; VMASKMOVPS 32(AX), Y13, c1
#define STORE_MASKED(i, a, c0, c1) ROW_OF_C(i); VMASKMOVPS c0, Y12, (AX); VMASKMOVPS c1, Y13, 32(AX)

DATA lanes<>+0(SB)/8, $0x0706050403020100
DATA lanes<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL lanes<>(SB), RODATA|NOPTR, $16

// func tile16AVX2(t *tile)
TEXT ·tile16AVX2(SB), NOSPLIT, $64-8
	MOVQ t+0(FP), DI
	CMPQ tile_cols(DI), $16
	JNE  masked
	ROWS16(LOAD16)
	BEGIN
	PCALIGN $32

whole:
	VMOVUPS (SI), Y12
	VMOVUPS 32(SI), Y13
	ROWS16(STEP16)
	NEXT(whole)
	ROWS16(STORE16)
	VZEROUPPER
	RET

masked:
	VPBROADCASTD tile_cols(DI), Y14
	VPMOVZXBD    lanes<>+0(SB), Y12
	VPMOVZXBD    lanes<>+8(SB), Y13
	VPCMPGTD     Y12, Y14, Y12
	VPCMPGTD     Y13, Y14, Y13
	VMOVDQU      Y12, (SP)
	VMOVDQU      Y13, 32(SP)
	ROWS16(LOAD_MASKED)
	BEGIN

narrow:
	MASKS
	VMASKMOVPS (SI), Y12, Y12
	VMASKMOVPS 32(SI), Y13, Y13
	ROWS16(STEP16)
	NEXT(narrow)
	MASKS
	ROWS16(STORE_MASKED)
	VZEROUPPER
	RET
