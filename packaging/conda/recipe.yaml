# One conda package with the library, its plugins and headers, the command and the Python package:
#
#   rattler-build build --recipe packaging/conda --channel conda-forge --output-dir build/conda
#
# conda-forge has no headers of HIP, so the hip plugin is built only if ROCM_PATH names a ROCm.
package:
  name: kiln-kernels
  version: 2.0.0

source:
  path: ../..

build:
  script:
    env:
      CMAKE_GENERATOR: Ninja
      ROCM_PATH: ${{ env.get("ROCM_PATH", default="") }}
    content:
      # pip builds everything, but installs only the module. The rest goes where C and C++ find it.
      - $PYTHON -m pip install . --verbose --no-deps --no-build-isolation
        -C build-dir=build -C install.components=python
        -C cmake.define.CUDAToolkit_ROOT=$PREFIX -C cmake.define.KILN_CUDA_LIBRARY_DIR=$PREFIX/lib
        -C cmake.define.KILN_HIP_INCLUDE_DIR=${ROCM_PATH:+$ROCM_PATH/include}
      - for component in core devel ptx cuda hip opencl cpu; do
        cmake --install build --prefix $PREFIX --component $component; done

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.22
    - ninja
  host:
    - cli11 >=2.1
    - fmt >=9
    - libboost-devel >=1.74
    - nlohmann_json >=3.11
    - yaml-cpp >=0.7
    - nanobind >=2.10,<4
    - pip
    - python
    - scikit-build-core >=0.11,<2
    # Only for their headers. At run time kiln opens what is there, such as cuda-nvrtc.
    - cuda-version 12.*
    - cuda-cudart-dev
    - cuda-nvcc-tools
    - cuda-nvrtc-dev
    - libnvjitlink-dev
    - ocl-icd
    - opencl-headers
  run:
    - numpy >=1.26
    - python
  ignore_run_exports:
    by_name: [cuda-cudart, cuda-nvrtc, cuda-version, libboost, libnvjitlink, ocl-icd]

tests:
  - package_contents:
      files:
        - lib/kiln/libkiln_{ptx,cuda,opencl,cpu}.so
  - files:
      source: [examples/, tests/packages/installed/]
    requirements:
      run: [c-compiler, cmake, ninja]
    script:
      - test "$(kiln --version)" = "kiln $PKG_VERSION"
      - kiln bench matmul --n 64 --tune model
      - python examples/poisson.py
      - cp examples/*.c examples/*.cpp tests/packages/installed
      - cmake -S tests/packages/installed -B user -G Ninja -DLANGUAGE=C
      - cmake --build user
      - user/product
      - user/elements

about:
  summary: Generates, tunes and launches GPU kernels through vendor plugins
  license: MIT
  license_file: LICENSE
