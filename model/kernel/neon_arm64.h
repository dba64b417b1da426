// Go's assembler lacks these instructions. Each works on four float32s, and takes the numbers of its
// V registers in Go's order, with the result last: VFSUB(m, n, d) is d = n - m. The names after V are Arm's.
#define THREE(code, m, n, d) WORD $(code | m<<16 | n<<5 | d)
#define TWO(code, n, d) WORD $(code | n<<5 | d)

#define VFADD(m, n, d) THREE(0x4e20d400, m, n, d)
#define VFSUB(m, n, d) THREE(0x4ea0d400, m, n, d)
#define VFMUL(m, n, d) THREE(0x6e20dc00, m, n, d)
#define VFDIV(m, n, d) THREE(0x6e20fc00, m, n, d)
#define VFMAX(m, n, d) THREE(0x4e20f400, m, n, d)
#define VFMIN(m, n, d) THREE(0x4ea0f400, m, n, d)
#define VFADDP(m, n, d) THREE(0x6e20d400, m, n, d) // the sums of neighbours in n, then in m
#define VFCMGE(m, n, d) THREE(0x6e20e400, m, n, d) // all ones where n >= m

#define VFCMGT_ZERO(n, d) TWO(0x4ea0c800, n, d) // all ones where n > 0
#define VFSQRT(n, d) TWO(0x6ea1f800, n, d)
#define VFCVTNS(n, d) TWO(0x4e21a800, n, d) // to the nearest integer
#define VSCVTF(n, d) TWO(0x4e21d800, n, d)  // from an integer
#define VFMAXV(n, d) TWO(0x6e30f800, n, d)  // the largest lane, into the first
