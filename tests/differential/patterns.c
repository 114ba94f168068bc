#include "tests/differential/patterns.h"

// An approximate form's whole answer is recorded, so it has few threads.
enum { FEW = 128, SOME = 1024, MANY = 4096, MOST = 16384, APPROXIMATE = 384 };

#define INTEGERS "u16 s16 u32 s32 u64 s64"
#define BITS "b16 b32 b64"
#define SCALARS BITS " " INTEGERS " f32 f64"
#define HALVES "f16 f16x2 bf16 bf16x2"
#define FLOATS "f32 f64 " HALVES
#define CONVERTED "u8 s8 " INTEGERS " f16 bf16 f32 f64"
#define ROUNDING "<- .rn .rz .rm .rp>"
#define FTZ "<- .ftz>"
#define SAT "<- .sat>"
#define COMPARISON "<eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan>"
#define COMBINED "<C:.and/- .or/! .xor/->"

#define UNARY " =<T>, $<T>"
#define BINARY UNARY ", $<T>"
#define TERNARY BINARY ", $<T>"

// The carry flag starts as the top bit of an operand, and ends in a result.
#define CARRY_IN ".reg .b32 %t; add.cc.u32 %t, $u32, 0x80000000; "
#define BORROW_IN ".reg .b32 %t; sub.cc.u32 %t, $u32, 0x80000000; "
#define CARRY_OUT "; addc.u32 =u32, 0, 0"
#define BORROW_OUT "; subc.u32 =u32, 0, 0"

#define SHARED_OR_GLOBAL "<S:.global/global .shared/shared -/any_global -/any_shared>"
#define ANY_SPACE "<S:.global/global .shared/shared .local/local -/any_global -/any_shared -/any_local>"
// A type, and a register that it may be moved to or from.
#define MOVED                                                                                                \
  "<T:b8/b16 u8/b16 s8/b16 u8/b32 s8/b32 u8/b64 s8/b64 b16/b16 u16/b32 s16/b32 u16/b64 s16/b64 b32/b32 "     \
  "f32/b32 b32/b64 u32/b64 s32/b64 b64/b64 f64/b64>"
#define ATOMIC "<and or xor exch add add.noftz inc dec min max>.<T:b16 b32 b64 u32 s32 u64 s64 " FLOATS ">"
#define VECTOR_ATOMIC "<add add.noftz min.noftz max.noftz>.v<N:2 4 8>.<T:f32 " HALVES ">"
// The other lanes go round what follows, and leave its results zero.
#define ONLY_SOME_LANES                                                                                      \
  ".reg .pred %out; .reg .b32 %in; mov.b32 %in, $members; and.b32 %in, %in, 1; setp.eq.b32 %out, %in, 0; "   \
  "vote.sync.ballot.b32 %in, !%out, -1; @%out bra AROUND; "
#define ALL_LANES_AGAIN "; AROUND: bar.warp.sync -1"

#define LAYOUT "<row col>"
#define WMMA_SPACE "<S:.global/global .shared/shared -/any_shared>"
#define WMMA_TILE "&&<S2>:bits*24]"
#define WMMA_STRIDE "<W:-/- ,/48><W2>"
#define WMMA_SHAPES "m16n16k16 m8n32k16 m32n8k16"
// With the registers that A and B take, of a 16-bit and of an 8-bit type.
#define WMMA_SIZED "<M:m16n16k16/4/4/2/2 m8n32k16/2/8/1/4 m32n8k16/8/2/4/1>"
#define WMMA_ACCUMULATOR                                                                                     \
  "<M:m16n16k16.f16/word*4 m8n32k16.f16/word*4 m32n8k16.f16/word*4 m16n16k16.f32/word*8 "                    \
  "m8n32k16.f32/word*8 "                                                                                     \
  "m32n8k16.f32/word*8 m16n16k16.s32/word*8 m8n32k16.s32/word*8 m32n8k16.s32/word*8 m16n16k8.f32/word*8 "    \
  "m8n8k4.f64/bits*2 m8n8k32.s32/word*2 m8n8k128.s32/word*2>"

const Pattern PATTERNS[] = {
    // Integers
    {"<add sub>" SAT ".<T:" INTEGERS " u16x2 s16x2>" BINARY, MANY},
    {"<min max><- .relu>.<T:" INTEGERS " u16x2 s16x2>" BINARY, MANY},
    {"<abs neg>.<T:s16 s32 s64>" UNARY, SOME},
    {"<mul mul24>.<lo hi>.<T:" INTEGERS ">" BINARY, MANY},
    {"<mad mad24>.<lo hi>" SAT ".<T:" INTEGERS ">" TERNARY, MANY},
    {"mul.wide.<T:u16/u32 s16/s32 u32/u64 s32/s64> =<T2>, $<T>, $<T>", MANY},
    {"mad.wide.<T:u16/u32 s16/s32 u32/u64 s32/s64> =<T2>, $<T>, $<T>, $<T2>", MANY},
    {"sad.<T:" INTEGERS ">" TERNARY, MANY},
    // Left out as unspecified: division by zero.
    {".reg .<T:" INTEGERS "> %by; .reg .pred %zero; mov.<T> %by, $<T>; setp.eq.<T> %zero, %by, 0; "
     "selp.<T> %by, 7, %by, %zero; <div rem>.<T> =<T>, $<T>, %by",
     MANY},
    {"<dp4a dp2a.lo dp2a.hi>.<u32 s32>.<u32 s32> =b32, $b32, $b32, $b32", MANY},
    {"vabsdiff<2 4>.<u32 s32>.<u32 s32>.<u32 s32><- .sat .add> =b32, $b32, $b32, $b32", MANY},

    // Carries
    {"add.cc.<T:u32 s32 u64 s64>" BINARY CARRY_OUT, MANY},
    {"sub.cc.<T:u32 s32 u64 s64>" BINARY BORROW_OUT, MANY},
    {"mad.<lo hi>.cc.<T:u32 s32 u64 s64>" TERNARY CARRY_OUT, MANY},
    {CARRY_IN "addc<- .cc>.<T:u32 s32 u64 s64>" BINARY CARRY_OUT, MOST},
    {BORROW_IN "subc<- .cc>.<T:u32 s32 u64 s64>" BINARY BORROW_OUT, MOST},
    {CARRY_IN "madc.<lo hi><- .cc>.<T:u32 s32 u64 s64>" TERNARY CARRY_OUT, MOST},
    {"<add sub>.cc.u32 =u32, $u32, $u32; <addc subc>.cc.u32 =u32, $u32, $u32; <addc subc>.u32 =u32, 0, 0",
     SOME},

    // Bits
    {"<and or xor>.<T:pred " BITS ">" BINARY, SOME},
    {"<not cnot brev mov>.<T:pred " BITS ">" UNARY, SOME},
    {"<popc clz bfind bfind.shiftamt>.<T:b32 b64 u32 s32 u64 s64> =u32, $<T>", SOME},
    {"<shl shr>.<T:" BITS " " INTEGERS ">" UNARY ", $count", MANY},
    {"<shl shr>.<T:" BITS " " INTEGERS ">" UNARY ", <0 1 15 16 31 32 63 64>", FEW},
    {"shf.<l r>.<clamp wrap>.b32 =b32, $b32, $b32, $count", MANY},
    // Left out as undefined: a base above 31, and a position or length above 255.
    {".reg .b32 %n; sub.s32 %n, $lane, $lane; fns.b32 =b32, $b32, $lane, %n", MOST},
    {"bfe.<T:u32 s32 u64 s64>" UNARY ", $position, $position", MOST},
    {"bfi.<T:b32 b64>" BINARY ", $position, $position", MOST},
    {"szext.<clamp wrap>.<T:u32 s32>" UNARY ", $count", MANY},
    {"bmsk.<clamp wrap>.b32 =b32, $count, $count", MANY},
    {"prmt.b32<- .f4e .b4e .rc8 .ecl .ecr .rc16> =b32, $b32, $b32, $b32", MANY},
    {"prmt.b32 =b32, $word, $word, <0x3210 0x5410 0x7632 0x0123 0x8880 0xba98 0x7771U 30212>", FEW},
    {"lop3.b32 =b32, $word, $word, $word, 0x<0 1 2 3 4 5 6 7 8 9 a b c d e f><0 1 6 8 a c e f>", FEW},
    {"lop3.<and or>.b32 =b32|=pred, $word, $b32, $b32, <0x80 0x3f 0x96>, $pred", SOME},

    // Comparison and selection
    {"setp." COMPARISON FTZ ".<T:" SCALARS " f16 bf16> =pred, $<T>, $<T>", SOME},
    {"setp." COMPARISON COMBINED FTZ ".<T:" SCALARS " f16 bf16> =pred, $<T>, $<T>, <C2>$pred", FEW},
    {"setp." COMPARISON FTZ ".<T:" SCALARS " f16x2 bf16x2> =pred|=pred, $<T>, $<T>", SOME},
    {"setp." COMPARISON COMBINED FTZ ".<T:s32 f32 f16x2 bf16x2> =pred|=pred, $<T>, $<T>, <C2>$pred", FEW},
    {"set." COMPARISON FTZ ".<D:u16 s16 u32 s32 f32 " HALVES ">.<T:" SCALARS " " HALVES "> =<D>, $<T>, $<T>",
     SOME},
    {"set.<eq lt hs geu nan>" COMBINED FTZ ".<D:u16 s16 u32 s32 f32 " HALVES ">.<T:" SCALARS " " HALVES
     "> =<D>, $<T>, $<T>, <C2>$pred",
     FEW},
    {"selp.<T:" SCALARS ">" BINARY ", $pred", FEW},
    {"slct" FTZ ".<T:" SCALARS ">.<C:s32 f32>" BINARY ", $<C>", SOME},
    {"testp.<finite infinite number notanumber normal subnormal>.<T:f32 f64> =pred, $<T>", SOME},

    // Floating point
    {"<add sub mul>" ROUNDING FTZ SAT ".<T:" FLOATS ">" BINARY, MOST},
    {"<fma mad>" ROUNDING FTZ SAT ".<T:f32 f64>" TERNARY, MOST},
    // Left out as not in the ISA: other roundings of bf16, which ptxas accepts and gets wrong.
    {"fma.rn" FTZ "<- .sat .relu>.<T:" HALVES ">" TERNARY, MOST},
    {"div" ROUNDING FTZ ".<T:f32 f64>" BINARY, MOST},
    {"<rcp sqrt>" ROUNDING FTZ ".<T:f32 f64>" UNARY, MANY},
    {"<abs neg>" FTZ ".<T:" FLOATS ">" UNARY, SOME},
    {"<min max>" FTZ "<- .NaN><- .xorsign.abs>.<T:" FLOATS ">" BINARY, MANY},
    {"copysign.<T:f32 f64>" BINARY, SOME},
    {"<add mul>.rn.f32 =f32, $f32, <0f3F800001 0fBF000000 0d3FB999999999999A 1.5 -0.1 2e3>", FEW},
    {"<add mul>.rn.f64 =f64, $f64, <0d3FF0000000000001 1.5 -0.1 2e3>", FEW},

    // Approximations, each with the error that the ISA states
    {"rcp.approx" FTZ ".<T:f32>" UNARY, APPROXIMATE, {1}},
    {"<sqrt rsqrt ex2>.approx" FTZ ".<T:f32>" UNARY, APPROXIMATE, {2}},
    {"div.<approx full>" FTZ ".<T:f32>" BINARY, 2 * APPROXIMATE, {2}},
    {"lg2.approx" FTZ ".<T:f32>" UNARY, APPROXIMATE, {4, 0x1p-22}},
    // Left out as having no bound: angles beyond 100 pi.
    {"<sin cos>.approx" FTZ ".f32 =f32, $angle", APPROXIMATE, {.absolute = 3.76e-5}},
    {"tanh.approx.<T:f32>" UNARY, APPROXIMATE, {1 << 12}},
    {"tanh.approx.<T:f16 f16x2>" UNARY, APPROXIMATE, {1}},
    {"tanh.approx.<T:bf16 bf16x2>" UNARY, APPROXIMATE, {1}},
    {"ex2.approx" FTZ ".<T:" HALVES ">" UNARY, APPROXIMATE, {1}},
    // These two work on the upper word alone, and the ISA states no bound: one step of that word is allowed.
    {"<rcp rsqrt>.approx.ftz.<T:f64>" UNARY, APPROXIMATE, {1ULL << 32}},
    {"rsqrt.approx.<T:f64>" UNARY, APPROXIMATE, {1}},

    // Conversions
    {"cvt" ROUNDING FTZ SAT ".<D:" CONVERTED ">.<T:" CONVERTED "> =<D>, $<T>", MANY},
    {"cvt.<rni rzi rmi rpi>" FTZ SAT ".<D:" CONVERTED ">.<T:f16 bf16 f32 f64> =<D>, $<T>", MANY},
    {"cvt" SAT ".<u8 s8 u16 s16 u32 s32>.<u8 s8 u16 s16 u32 s32> =<b32 b64>, $<b32 b64>", FEW},
    {"cvt.rzi.<u8 s8 u16 s16 u32 s32>.<T:f16 f32 f64> =<b32 b64>, $<T>", SOME},
    {"cvt.rn.<D:f16 f32 f64>.<u8 s8 u16 s16 u32 s32> =<D>, $<b32 b64>", FEW},
    {"cvt.<rn rz><.relu .satfinite .relu.satfinite>.<D:f16 bf16>.f32 =<D>, $f32", MANY},
    {"cvt.<rn rz rna><- .relu><- .satfinite>.tf32.f32 =b32, $f32", MANY},
    {"cvt.<rn rz><- .relu><- .satfinite>.<D:f16x2 bf16x2 e4m3x2 e5m2x2>.f32 =<D>, $f32, $f32", MOST},
    {"cvt.rn.satfinite<- .relu>.<D:e4m3x2 e5m2x2>.f16x2 =<D>, $f16x2", MANY},
    {"cvt.rn<- .relu>.f16x2.<T:e4m3x2 e5m2x2> =f16x2, $<T>", MANY},
    // Just below the smallest normal f32, where it matters whether .ftz comes before rounding.
    {".reg .b64 %x; and.b64 %x, $bits, 0x8000000078000001; or.b64 %x, %x, 0x380fffff80000000; cvt" ROUNDING
         FTZ ".f32.f64 =f32, %x",
     SOME},
    {"cvt.pack.sat.<u16 s16>.s32 =b32, $s32, $s32", MANY},
    {"cvt.pack.sat.<u8 s8 u4 s4 u2 s2>.s32.b32 =b32, $s32, $s32, $b32", MANY},

    // Moves
    {"mov.<T:" SCALARS ">" UNARY, FEW},
    {"@<- !>$pred <T:add.u16/u16 mul.lo.u64/u64 add.rn.f32/f32 add.rz.f64/f64 add.f16x2/f16x2 xor.pred/pred> "
     "=<T2>, $<T2>, $<T2>",
     SOME},
    {"mov.<T:" INTEGERS "> =<T>, <0 -1 0x7f 017 0b101 32767U>", FEW},
    {"mov.<T:b32/b16*2 b64/b16*4 b64/b32*2> =<T>, $<T2>", FEW},
    {"mov.<T:b32/b16*2 b64/b16*4 b64/b32*2> =<T2>, $<T>", FEW},
    {"mov.<T:b32/b16 b64/b32> {=<T2>, _}, $<T>; mov.<T> {_, =<T2>}, $<T>; mov.<T> =<T>, {$<T2>, 5}", FEW},
    {".reg .b8 %a, %b, %c, %d; mov.b32 {%a, %b, %c, %d}, $b32; mov.b32 =b32, {%d, %a, %c, %b}; "
     "mov.b16 =b16, {%c, %a}; mov.b16 {%a, %b}, $b16; cvt.s32.s8 =s32, %b",
     FEW},
    {".reg .b128 %q; mov.b128 %q, $b64*2; mov.b128 =b64*2, %q", FEW},

    // Memory
    {"ld" ANY_SPACE "." MOVED " =<T2>, [&<S2>:bits*2+8]", FEW},
    {"st" ANY_SPACE "." MOVED " [=&<S2>:bits*2+8], $<T2>", FEW},
    {"ld" ANY_SPACE ".v<N:2 4>." MOVED " =<T2>*<N>, [&<S2>:bits*4]", FEW},
    {"st" ANY_SPACE ".v<N:2 4>." MOVED " [=&<S2>:bits*4], $<T2>*<N>", FEW},
    {"ld.<S:param const>." MOVED " =<T2>, [in_<S>+8]", FEW},
    {"ld.<S:param const>.v<N:2 4>." MOVED " =<T2>*<N>, [in_<S>]", FEW},
    {"mov.b64 =b64, $bits; mad.wide.u32 %at, %thread, 8, %operands; <ld.global.nc ld.global.nc.L2::128B>.<s8 "
     "u16 u32> =b32, [%at+4]",
     FEW},
    {"ld.<global.ca global.cg global.cs global.lu global.cv volatile.global relaxed.gpu.global "
     "acquire.sys.global weak.global global.L1::no_allocate>.<T:s8 u32> =b32, "
     "[&global:b32]",
     FEW},
    {"st.<global.wb global.cg global.cs global.wt volatile.global relaxed.cta.global release.gpu.global "
     "global.L1::evict_last>.<T:u8 u32> [=&global:b32], $b32",
     FEW},
    {".reg .b128 %q; ld" SHARED_OR_GLOBAL ".b128 %q, [&<S2>:b64*2]; st<S>.b128 [=&<S2>:b64*2], %q", FEW},
    {"cp.async.<C:ca/4 ca/8 ca/16 cg/16>.shared.global [=&shared:bits*2], [&global:bits*2], <C2><Z:-/- ,/0 "
     ",/3 ,/4 ,/$pred><Z2>; "
     "cp.async.wait_all",
     FEW},
    {"isspacep.<global shared local const> =pred, &any_<global shared local>:b32", FEW},

    // Atomics, each lane on its own address
    {"atom" SHARED_OR_GLOBAL "." ATOMIC " =<T>, [=&<S2>:<T>], $<T>", MANY},
    {"red" SHARED_OR_GLOBAL "." ATOMIC " [=&<S2>:<T>], $<T>", SOME},
    {"atom" SHARED_OR_GLOBAL ".cas.<T:" BITS "> =<T>, [=&<S2>:<T>], $<T>, $<T>", SOME},
    {"atom.<relaxed acquire release acq_rel>.<cta gpu sys>.global.add.u32 =u32, [=&global:u32], $u32", FEW},
    {"atom.global." VECTOR_ATOMIC " =<T>*<N>, [=&global:<T>*<N>], $<T>*<N>", SOME},
    {"red.global." VECTOR_ATOMIC " [=&global:<T>*<N>], $<T>*<N>", FEW},
    {".reg .b128 %q, %r; mov.b128 %q, $few64*2; mov.b128 %r, $b64*2; atom" SHARED_OR_GLOBAL
     ".<O:exch/-/- cas/,/%r>.b128 %q, [=&<S2>:few64*2], %q<O2><O3>; mov.b128 =b64*2, %q",
     SOME},

    // Warps and blocks. Left out as undefined: a lane outside its own mask, and a source lane outside it.
    {"mov.u32 =u32, %<laneid lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt ntid.x nctaid.x>",
     FEW},
    {"elect.sync =b32|=pred, <-1 $members>", MANY},
    {"shfl.sync.<up down bfly idx>.b32 =b32|=pred, $word, $count, $b32, -1", MANY},
    {"shfl.sync.<up down bfly idx>.b32 =b32, $word, <0 1 5 16 31>, <0 31 0x1000 0x101f 0x181f>, -1", FEW},
    {".reg .b32 %m; mov.b32 %m, %laneid; and.b32 %m, %m, 24; shl.b32 %m, 0xff, %m; "
     "shfl.sync.<O:up/0x1800 down/0x181f idx/0x181f>.b32 =b32|=pred, $word, $lane, <O2>, %m",
     SOME},
    {"vote.sync.<O:all/pred any/pred uni/pred ballot/b32>.<O2> =<O2>, <- !>$votes, <-1 $members>", MANY},
    {"match.any.sync.<T:b32/few b64/few64> =b32, $<T2>, <-1 $members>", MANY},
    {"match.all.sync.<T:b32/few b64/few64> =b32<- |=pred>, $<T2>, <-1 $members>", MANY},
    {"redux.sync.<add min max and or xor>.<T:u32 s32 b32>" UNARY ", <-1 $members>", MANY},
    {ONLY_SOME_LANES
     "vote.sync.<O:all/pred any/pred uni/pred ballot/b32>.<O2> =<O2>, $votes, %in" ALL_LANES_AGAIN,
     MANY},
    {ONLY_SOME_LANES "match.<any all>.sync.b32 =b32, $few, %in" ALL_LANES_AGAIN, MANY},
    {ONLY_SOME_LANES "redux.sync.<add min>.s32 =s32, $s32, %in" ALL_LANES_AGAIN, MANY},
    {ONLY_SOME_LANES "shfl.sync.idx.b32 =b32, $word, 0, 31, %in" ALL_LANES_AGAIN, MANY},
    {"<bar barrier barrier.cta>.red.<O:popc/u32 and/pred or/pred>.<O2> =<O2>, <B:0/-/- 1/,/128><B2><B3>, <- "
     "!>$votes",
     MANY},

    // Matrix moves
    {"ldmatrix.sync.aligned.m8n8.x<N:1 2 4><- .trans><S:.shared/shared .shared::cta/shared -/any_shared>.b16 "
     "=b32*<N>, [&<S2>:bits*6+16]",
     FEW},
    {"stmatrix.sync.aligned.m8n8.x<N:1 2 4><- .trans><S:.shared/shared -/any_shared>.b16 [=&<S2>:bits*6+16], "
     "$word*<N>",
     FEW},
    {"movmatrix.sync.aligned.m8n8.trans.b16 =b32, $word", FEW},
    {"wmma.load.<a b>.sync.aligned." LAYOUT ".<" WMMA_SHAPES ">" WMMA_SPACE
     ".f16 =b32*8, [" WMMA_TILE WMMA_STRIDE,
     FEW},
    {"wmma.load.<F:a/m16n16k16/4 a/m8n32k16/2 a/m32n8k16/8 b/m16n16k16/4 b/m8n32k16/8 b/m32n8k16/2>"
     ".sync.aligned." LAYOUT ".<F2>" WMMA_SPACE ".bf16 =b32*<F3>, [" WMMA_TILE WMMA_STRIDE,
     FEW},
    {"wmma.load.<F:a/m16n16k16/2 a/m8n32k16/1 a/m32n8k16/4 b/m16n16k16/2 b/m8n32k16/4 b/m32n8k16/1>"
     ".sync.aligned." LAYOUT ".<F2>" WMMA_SPACE ".<s8 u8> =b32*<F3>, [" WMMA_TILE WMMA_STRIDE,
     FEW},
    {"wmma.load.<a b>.sync.aligned." LAYOUT WMMA_SPACE
     ".<M:m16n16k8.tf32/b32*4 m8n8k4.f64/b64*1> =<M2>, [" WMMA_TILE WMMA_STRIDE,
     FEW},
    {"wmma.load.<F:a/row b/col>.sync.aligned.<F2>" WMMA_SPACE
     ".<m8n8k32.s4 m8n8k32.u4 m8n8k128.b1> =b32*1, [" WMMA_TILE "<W:-/- ,/256><W2>",
     FEW},
    {"wmma.load.c.sync.aligned." LAYOUT WMMA_SPACE "." WMMA_ACCUMULATOR " =<M2>, [" WMMA_TILE WMMA_STRIDE,
     FEW},
    {"wmma.store.d.sync.aligned." LAYOUT WMMA_SPACE "." WMMA_ACCUMULATOR " [=" WMMA_TILE
     ", $<M2>" WMMA_STRIDE,
     FEW},

    // Matrix products, on raw fragments
    {"mma.sync.aligned.<M:m16n8k8/2/1 m16n8k16/4/2>.row.col.<D:f16/f16x2*2 f32/f32*4>.<T:f16 bf16>.<T>.<D> "
     "=<D2>, $<T>x2*<M2>, $<T>x2*<M3>, $<D2>",
     MOST, .summed = true},
    {"mma.sync.aligned.<M:m16n8k4/2/1 m16n8k8/4/2>.row.col.f32.tf32.tf32.f32 =f32*4, $f32*<M2>, $f32*<M3>, "
     "$f32*4",
     MOST, .summed = true},
    {"mma.sync.aligned.m8n8k4." LAYOUT "." LAYOUT
     ".<D:f16/f16x2*4 f32/f32*8>.f16.f16.<C:f16/f16x2*4 f32/f32*8> "
     "=<D2>, $f16x2*2, $f16x2*2, $<C2>",
     SOME, .summed = true},
    {"mma.sync.aligned.<M:m16n8k16/2/1 m16n8k32/4/2>.row.col.<D:f16/f16x2*2 f32/f32*4>.<A:e4m3 e5m2>.<B:e4m3 "
     "e5m2>"
     ".<D> =<D2>, $<A>x4*<M2>, $<B>x4*<M3>, $<D2>",
     MANY, .summed = true},
    {"mma.sync.aligned.<M:m8n8k4/1/1/2 m16n8k4/2/1/4 m16n8k8/4/2/4 "
     "m16n8k16/8/4/4>.row.col.f64.f64.f64.f64" ROUNDING " =f64*<M4>, $f64*<M2>, $f64*<M3>, $f64*<M4>",
     SOME, .summed = true},
    {"mma.sync.aligned.<M:m8n8k16/1/1/2/8 m16n8k16/2/1/4/8 m16n8k32/4/2/4/8 m8n8k32/1/1/2/4 m16n8k32/2/1/4/4 "
     "m16n8k64/4/2/4/4>.row.col<- .satfinite>.s32.<s u><M5>.<s u><M5>.s32 =s32*<M4>, $word*<M2>, $word*<M3>, "
     "$s32*<M4>",
     SOME},
    {"mma.sync.aligned.<M:m8n8k128/1/1/2 m16n8k128/2/1/4 m16n8k256/4/2/4>.row.col.s32.b1.b1.s32.<and "
     "xor>.popc "
     "=s32*<M4>, $word*<M2>, $word*<M3>, $s32*<M4>",
     FEW},
    {"wmma.mma.sync.aligned." LAYOUT "." LAYOUT ".<" WMMA_SHAPES ">.<D:f16/f16x2*4 f32/f32*8>"
     ".<C:f16/f16x2*4 f32/f32*8> =<D2>, $f16x2*8, $f16x2*8, $<C2>",
     SOME, .summed = true},
    {"wmma.mma.sync.aligned." LAYOUT "." LAYOUT "." WMMA_SIZED ".f32.bf16.bf16.f32 =f32*8, $bf16x2*<M2>, "
     "$bf16x2*<M3>, $f32*8",
     SOME, .summed = true},
    {"wmma.mma.sync.aligned." LAYOUT "." LAYOUT ".m16n16k8.f32.tf32.tf32.f32 =f32*8, $f32*4, $f32*4, $f32*8",
     SOME, .summed = true},
    {"wmma.mma.sync.aligned." LAYOUT "." LAYOUT ".m8n8k4" ROUNDING
     ".f64.f64.f64.f64 =f64*2, $f64*1, $f64*1, $f64*2",
     SOME, .summed = true},
    {"wmma.mma.sync.aligned." LAYOUT "." LAYOUT "." WMMA_SIZED ".s32.<T:s8 u8>.<T>.s32<- .satfinite> =s32*8, "
     "$word*<M4>, $word*<M5>, $s32*8",
     FEW},
    {"wmma.mma.sync.aligned.row.col.m8n8k32.s32.<T:s4 u4>.<T>.s32<- .satfinite> =s32*2, $word*1, $word*1, "
     "$s32*2",
     FEW},
    {"wmma.mma.<and xor>.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32 =s32*2, $word*1, $word*1, $s32*2",
     FEW},
};

const size_t PATTERN_COUNT = COUNT_OF(PATTERNS);
