#include "textflag.h"

//                 first lane   second lane
// state           X1 X2        X7 X8          in memory at R8 and R9
// message words   X3-X6        X9-X12         read from SI and DI
// scratch         X13          X14
// X0 is the implied operand of SHA256RNDS2, X15 swaps bytes, and AX points to the round constants.

// LOAD reads four words of each message.
#define LOAD(i, x, y) \
	MOVOU (16*i)(SI), x; PSHUFB X15, x; \
	MOVOU (16*i)(DI), y; PSHUFB X15, y

// ROUNDS does four rounds of each lane.
#define ROUNDS(i, x, y) \
	MOVOU (16*i)(AX), X13; MOVO X13, X14; PADDL x, X13; PADDL y, X14; \
	MOVO X13, X0; SHA256RNDS2 X0, X1, X2; \
	MOVO X14, X0; SHA256RNDS2 X0, X7, X8; \
	PSHUFD $0x0e, X13, X0; SHA256RNDS2 X0, X2, X1; \
	PSHUFD $0x0e, X14, X0; SHA256RNDS2 X0, X8, X7

// SCHEDULE replaces the oldest four words, w0, by the next four.
#define SCHEDULE(w0, w1, w2, w3, scratch) \
	SHA256MSG1 w1, w0; MOVO w3, scratch; PALIGNR $4, w2, scratch; PADDL scratch, w0; SHA256MSG2 w3, w0

#define SIXTEEN_ROUNDS(a, b, c, d) \
	ROUNDS(a, X3, X9); SCHEDULE(X3, X4, X5, X6, X13); SCHEDULE(X9, X10, X11, X12, X14); \
	ROUNDS(b, X4, X10); SCHEDULE(X4, X5, X6, X3, X13); SCHEDULE(X10, X11, X12, X9, X14); \
	ROUNDS(c, X5, X11); SCHEDULE(X5, X6, X3, X4, X13); SCHEDULE(X11, X12, X9, X10, X14); \
	ROUNDS(d, X6, X12); SCHEDULE(X6, X3, X4, X5, X13); SCHEDULE(X12, X9, X10, X11, X14)

// ADD_STATE adds what half of a state was before the block, and stores it.
#define ADD_STATE(place, x) MOVOU place, X13; PADDL X13, x; MOVOU x, place

DATA swap<>+0(SB)/8, $0x0405060700010203
DATA swap<>+8(SB)/8, $0x0c0d0e0f08090a0b
GLOBL swap<>(SB), RODATA|NOPTR, $16

// func hashPair(x, y *state, xData, yData *byte, n int)
TEXT ·hashPair(SB), NOSPLIT, $0-40
	MOVQ  x+0(FP), R8
	MOVQ  y+8(FP), R9
	MOVQ  xData+16(FP), SI
	MOVQ  yData+24(FP), DI
	MOVQ  n+32(FP), CX
	LEAQ  ·roundConstants(SB), AX
	MOVOU swap<>(SB), X15
	MOVOU (R8), X1
	MOVOU 16(R8), X2
	MOVOU (R9), X7
	MOVOU 16(R9), X8

block:
	LOAD(0, X3, X9)
	LOAD(1, X4, X10)
	LOAD(2, X5, X11)
	LOAD(3, X6, X12)
	SIXTEEN_ROUNDS(0, 1, 2, 3)
	SIXTEEN_ROUNDS(4, 5, 6, 7)
	SIXTEEN_ROUNDS(8, 9, 10, 11)
	ROUNDS(12, X3, X9)
	ROUNDS(13, X4, X10)
	ROUNDS(14, X5, X11)
	ROUNDS(15, X6, X12)
	ADD_STATE((R8), X1)
	ADD_STATE(16(R8), X2)
	ADD_STATE((R9), X7)
	ADD_STATE(16(R9), X8)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $64, CX
	JNZ  block
	RET

// func extendedFeatures() uint32
TEXT ·extendedFeatures(SB), NOSPLIT, $0-4
	MOVL $7, AX
	XORL CX, CX
	CPUID
	MOVL BX, ret+0(FP)
	RET
