# For rattler-build, which packaging/make-conda runs.
package:
  name: accc
  version: ${{ env.get("ACCC_VERSION") }}

source:
  path: ${{ env.get("ACCC_ARCHIVE") }}

build:
  script: cp -a bin lib share "$PREFIX"
  # Every file is found relative to bin/accc already.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.28
  run_constraints:
    # Where conda's own C compiler links the programs.
    - sysroot_linux-64 >=2.28

tests:
  - script:
      - accc doctor
      - echo "print *, 'ok'; end" > hello.f90
      - accc run hello.f90 | grep ok

about:
  summary: A Fortran and OpenACC compiler for CPU cores, NVIDIA GPUs and AMD GPUs
  license: Apache-2.0 WITH LLVM-exception AND GPL-3.0-or-later WITH GCC-exception-3.1 AND LGPL-2.1-or-later AND NCSA AND BSD-3-Clause AND MIT AND Zlib
  license_file:
    - share/doc/accc/LICENSE
    - share/doc/accc/licences/
