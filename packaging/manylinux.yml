# The toolchain of scripts/build-wheel.sh.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-64 2.28.*
  - gxx_linux-64 12.*
  - ccache
  - cmake >=3.22
  - ninja
  - patchelf
  - cli11 >=2.1
  - fmt 9.1.*  # Later builds need a newer libstdc++ than manylinux_2_28 has.
  - libboost-devel >=1.74
  - nlohmann_json >=3.11
  - yaml-cpp-static >=0.7  # It takes kiln's streams, so it must share kiln's libstdc++.
  # Only for their headers.
  - cuda-version 12.*
  - cuda-cudart-dev
  - cuda-nvcc-tools
  - cuda-nvrtc-dev
  - libnvjitlink-dev
  - ocl-icd
  - opencl-headers
