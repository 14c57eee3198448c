//! `-cuda` and `-cudalib=`. The modules need neither; a program's own interfaces to the C functions do.

use super::ignored::is_among;
use super::{Input, Reader, usage};
use crate::failure::Result;

const PROVIDED: &str = "cublas,cufft,nvtx";
/// Build files name these without need. A program that does use one lacks its module, or fails to link.
const OTHERS: &str =
    "cublasmp cufftmp cufftw curand cusolver cusolvermp cusparse cutensor nccl nvblas nvlamath nvshmem";

impl Reader {
    pub(super) fn cuda_flag(&mut self, flag: &str) -> Result<bool> {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-cuda" | "-Mcuda", options) => {
                self.settings.source.cuda = true;
                self.targets.gpus(options)?;
                self.wrap("cuda");
            }
            ("-nocuda", "") => self.settings.source.cuda = false,
            ("-lnvhpcwrapnvtx", "") => self.wrap("nvtx"),
            ("-cudalib" | "-Mcudalib", list) => {
                for item in if list.is_empty() { PROVIDED } else { list }.split(',') {
                    match item.split(':').next().unwrap_or(item) {
                        library @ ("cublas" | "cufft" | "nvtx" | "nvtx3") => self.wrap(library),
                        library if is_among(library, OTHERS) => {}
                        _ => {
                            return Err(usage(format!(
                                "`-cudalib=` takes cublas, cufft and nvtx, not `{item}`"
                            )));
                        }
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn wrap(&mut self, library: &str) {
        let options =
            accc_abi::libraries::functions(library).into_iter().map(|name| format!(",--wrap={name}"));
        self.settings.inputs.push(Input::LinkerOption(format!("-Wl{}", options.collect::<String>()).into()));
    }
}
