# The cross compiler and the emulator. Only tests/arm/run installs them.
name: xiyi-arm-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=14
  - qemu-execve-aarch64=10
