# All that kiln needs to build, for a machine on which you are not root. See docs/installing.md.
name: kiln
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - cli11 >=2.1
  - fmt >=9
  - libboost-devel >=1.74
  - nlohmann_json >=3.11
  - yaml-cpp >=0.7
  # The ptx and cuda plugins. A driver cannot run what a later major version of CUDA has compiled.
  - cuda-version >=12.4,<13
  - cuda-cudart-dev
  - cuda-nvcc
  - cuda-nvrtc-dev
  - libnvjitlink-dev
  # The opencl plugin, on the system's drivers.
  - ocl-icd
  - ocl-icd-system
  - opencl-headers
  # The Python package.
  - nanobind >=2.10
  - numpy
  - pip
  - python >=3.11
  - scikit-build-core
  # The tests.
  - gmock
  - gtest
