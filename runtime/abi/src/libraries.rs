//! The functions of NVIDIA's libraries that the runtime has.
//!
//! It exports each under its C name with [`PREFIX`] before it, which is where a linker's `--wrap` sends a call. A program
//! that links the real library itself therefore still gets that.

pub const PREFIX: &str = "__wrap_";

/// Gives `$then` the routines of cuBLAS. A row has their parameters after the handle, the type that holds their result,
/// and their names, each with its precision. See [`Kind`] for what follows a colon. `extensions` are not in BLAS.
#[macro_export]
macro_rules! blas_routines {
    ($then:ident) => { $then! {
        standard {
            "n x:a incx result:i" -> i64: S Isamax, D Idamax, C Icamax, Z Izamax;
            "n x:a incx result:r" -> Pair: S Sasum, D Dasum, C Scasum, Z Dzasum, S Snrm2, D Dnrm2, C Scnrm2, Z Dznrm2;
            "n x:a incx y:a incy result:t" -> Pair: S Sdot, D Ddot, C Cdotu, Z Zdotu, C Cdotc, Z Zdotc;
            "n alpha:t x:a incx y:a incy" -> Pair: S Saxpy, D Daxpy, C Caxpy, Z Zaxpy;
            "n x:a incx y:a incy" -> Pair: S Scopy, D Dcopy, C Ccopy, Z Zcopy, S Sswap, D Dswap, C Cswap, Z Zswap;
            "n alpha:t x:a incx" -> Pair: S Sscal, D Dscal, C Cscal, Z Zscal;
            "n alpha:r x:a incx" -> Pair: C Csscal, Z Zdscal;
            "n x:a incx y:a incy c:r s:r" -> Pair: S Srot, D Drot, C Csrot, Z Zdrot;
            "trans m n alpha:t a:a lda x:a incx beta:t y:a incy" -> Pair: S Sgemv, D Dgemv, C Cgemv, Z Zgemv;
            "trans m n kl ku alpha:t a:a lda x:a incx beta:t y:a incy" -> Pair: S Sgbmv, D Dgbmv, C Cgbmv, Z Zgbmv;
            "uplo n alpha:t a:a lda x:a incx beta:t y:a incy" -> Pair: S Ssymv, D Dsymv, C Chemv, Z Zhemv;
            "uplo n k alpha:t a:a lda x:a incx beta:t y:a incy" -> Pair: S Ssbmv, D Dsbmv, C Chbmv, Z Zhbmv;
            "uplo n alpha:t ap:a x:a incx beta:t y:a incy" -> Pair: S Sspmv, D Dspmv, C Chpmv, Z Zhpmv;
            "uplo trans diag n a:a lda x:a incx" -> Pair: S Strmv, D Dtrmv, C Ctrmv, Z Ztrmv, S Strsv, D Dtrsv, C Ctrsv, Z Ztrsv;
            "uplo trans diag n k a:a lda x:a incx" -> Pair: S Stbmv, D Dtbmv, C Ctbmv, Z Ztbmv, S Stbsv, D Dtbsv, C Ctbsv, Z Ztbsv;
            "uplo trans diag n ap:a x:a incx" -> Pair: S Stpmv, D Dtpmv, C Ctpmv, Z Ztpmv, S Stpsv, D Dtpsv, C Ctpsv, Z Ztpsv;
            "m n alpha:t x:a incx y:a incy a:a lda" -> Pair: S Sger, D Dger, C Cgeru, Z Zgeru, C Cgerc, Z Zgerc;
            "uplo n alpha:r x:a incx a:a lda" -> Pair: S Ssyr, D Dsyr, C Cher, Z Zher;
            "uplo n alpha:r x:a incx ap:a" -> Pair: S Sspr, D Dspr, C Chpr, Z Zhpr;
            "uplo n alpha:t x:a incx y:a incy a:a lda" -> Pair: S Ssyr2, D Dsyr2, C Cher2, Z Zher2;
            "uplo n alpha:t x:a incx y:a incy ap:a" -> Pair: S Sspr2, D Dspr2, C Chpr2, Z Zhpr2;
            "transa transb m n k alpha:t a:a lda b:a ldb beta:t c:a ldc" -> Pair: S Sgemm, D Dgemm, C Cgemm, Z Zgemm;
            "side uplo m n alpha:t a:a lda b:a ldb beta:t c:a ldc" -> Pair: S Ssymm, D Dsymm, C Csymm, Z Zsymm, C Chemm, Z Zhemm;
            "uplo trans n k alpha:t a:a lda beta:t c:a ldc" -> Pair: S Ssyrk, D Dsyrk, C Csyrk, Z Zsyrk;
            "uplo trans n k alpha:r a:a lda beta:r c:a ldc" -> Pair: C Cherk, Z Zherk;
            "uplo trans n k alpha:t a:a lda b:a ldb beta:t c:a ldc" -> Pair: S Ssyr2k, D Dsyr2k, C Csyr2k, Z Zsyr2k;
            "uplo trans n k alpha:t a:a lda b:a ldb beta:r c:a ldc" -> Pair: C Cher2k, Z Zher2k;
            "side uplo trans diag m n alpha:t a:a lda b:a ldb" -> Pair: S Strsm, D Dtrsm, C Ctrsm, Z Ztrsm;
            "side uplo trans diag m n alpha:t a:a lda b:a ldb c:a ldc" -> Pair: S Strmm, D Dtrmm, C Ctrmm, Z Ztrmm;
        }
        extensions {
            "transa transb m n alpha:t a:a lda beta:t b:a ldb c:a ldc": S Sgeam, D Dgeam, C Cgeam, Z Zgeam;
            "transa transb m n k alpha:t a:p lda b:p ldb beta:t c:p ldc batchcount":
                S SgemmBatched, D DgemmBatched, C CgemmBatched, Z ZgemmBatched;
            "transa transb m n k alpha:t a:a lda stridea:l b:a ldb strideb:l beta:t c:a ldc stridec:l batchcount":
                S SgemmStridedBatched, D DgemmStridedBatched, C CgemmStridedBatched, Z ZgemmStridedBatched;
            "side uplo trans diag m n alpha:t a:p lda b:p ldb batchcount":
                S StrsmBatched, D DtrsmBatched, C CtrsmBatched, Z ZtrsmBatched;
        }
    } };
}

macro_rules! list {
    (
        standard { $($signature:literal -> $result:ty: $($precision:ident $name:ident),*;)* }
        extensions { $($other_signature:literal: $($other_precision:ident $other:ident),*;)* }
    ) => {
        pub const BLAS: &[Routine] = &[
            $($(Routine::new(stringify!($name), Precision::$precision, $signature, true),)*)*
            $($(Routine::new(stringify!($other), Precision::$other_precision, $other_signature, false),)*)*
        ];
    };
}
blas_routines!(list);

/// Of 4 and 8 bytes, real and then complex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    S,
    D,
    C,
    Z,
}

impl Precision {
    pub fn is_complex(self) -> bool {
        matches!(self, Self::C | Self::Z)
    }

    pub fn real(self) -> Self {
        if matches!(self, Self::S | Self::C) { Self::S } else { Self::D }
    }

    pub fn bytes(self) -> usize {
        [4, 8, 8, 16][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// No colon.
    Integer,
    /// `l`.
    Long,
    /// By its name. It has BLAS's letters in the order of cuBLAS's values, and hipBLAS's value for each.
    Choice(&'static [(u8, i32)]),
    /// `t` in the routine's precision, or `r` for its real one. Like all that follow it is passed by address.
    Number(Precision),
    /// `i`.
    Index,
    /// `a`.
    Array,
    /// `p`: a list of arrays' addresses.
    Arrays,
}

#[derive(Clone, Copy)]
pub struct Routine {
    /// After `cublas`.
    pub name: &'static str,
    pub precision: Precision,
    signature: &'static str,
    pub is_standard: bool,
}

impl Routine {
    pub const fn new(
        name: &'static str,
        precision: Precision,
        signature: &'static str,
        is_standard: bool,
    ) -> Self {
        Self { name, precision, signature, is_standard }
    }

    pub fn c_name(self) -> String {
        format!("cublas{}{}", self.name, if self.is_standard { "_v2" } else { "" })
    }

    pub fn parameters(self) -> impl Iterator<Item = (&'static str, Kind)> {
        self.signature.split(' ').map(move |word| {
            let (name, letter) = word.split_once(':').unwrap_or((word, ""));
            let kind = match (name, letter) {
                ("trans" | "transa" | "transb", _) => Kind::Choice(&[(b'N', 111), (b'T', 112), (b'C', 113)]),
                ("uplo", _) => Kind::Choice(&[(b'L', 122), (b'U', 121)]),
                ("diag", _) => Kind::Choice(&[(b'N', 131), (b'U', 132)]),
                ("side", _) => Kind::Choice(&[(b'L', 141), (b'R', 142)]),
                (_, "l") => Kind::Long,
                (_, "t") => Kind::Number(self.precision),
                (_, "r") => Kind::Number(self.precision.real()),
                (_, "i") => Kind::Index,
                (_, "a") => Kind::Array,
                (_, "p") => Kind::Arrays,
                _ => Kind::Integer,
            };
            (name, kind)
        })
    }

    pub fn result(self) -> Option<Kind> {
        self.parameters().last().filter(|&(name, _)| name == "result").map(|(_, kind)| kind)
    }

    /// BLAS's `trmm` overwrites `b`, where cuBLAS's has a third matrix.
    pub fn is_out_of_place(self) -> bool {
        self.name.ends_with("trmm")
    }

    /// Those that BLAS has too.
    pub fn classic_parameters(self) -> impl Iterator<Item = (&'static str, Kind)> {
        self.parameters()
            .take_while(move |&(name, _)| name != "result" && !(self.is_out_of_place() && name == "c"))
    }
}

const CUBLAS: &str = "cublasCreate_v2 cublasDestroy_v2 cublasSetStream_v2 cublasGetStream_v2 cublasSetPointerMode_v2 \
    cublasGetPointerMode_v2 cublasSetMathMode";
const CUFFT: &str = "cufftCreate cufftDestroy cufftPlan1d cufftPlan2d cufftPlan3d cufftPlanMany cufftMakePlan1d \
    cufftMakePlan2d cufftMakePlan3d cufftMakePlanMany cufftMakePlanMany64 cufftEstimate1d cufftEstimate2d cufftEstimate3d \
    cufftEstimateMany cufftGetSize1d cufftGetSize2d cufftGetSize3d cufftGetSizeMany cufftGetSizeMany64 cufftGetSize \
    cufftSetWorkArea cufftSetAutoAllocation cufftSetStream cufftExecC2C cufftExecR2C cufftExecC2R cufftExecZ2Z \
    cufftExecD2Z cufftExecZ2D";
const NVTX: &str = "nvtxRangePushA nvtxRangePushEx nvtxRangePop nvtxMarkA";
/// Those that mean the same to code that links the rest of NVIDIA's runtime.
const CUDA: &str = "cudaGetDeviceCount cudaGetDevice cudaSetDevice cudaDeviceSynchronize cudaStreamSynchronize cudaMemGetInfo";

/// The C names of a library, as `-cudalib=` calls it; or of `cuda`.
pub fn functions(library: &str) -> Vec<String> {
    let listed = match library {
        "cublas" => CUBLAS,
        "cufft" => CUFFT,
        "cuda" => CUDA,
        "nvtx" | "nvtx3" => NVTX,
        _ => "",
    };
    let routines = BLAS.iter().filter(|_| library == "cublas").map(|routine| routine.c_name());
    listed.split_whitespace().map(String::from).chain(routines).collect()
}
