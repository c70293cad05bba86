# Finds cargo and LLVM.

set(COMPASS_LLVM_MAJOR 22)

find_program(COMPASS_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT COMPASS_CARGO)
  message(FATAL_ERROR "Building compass needs Rust, and cargo is not on PATH.")
endif()

find_program(COMPASS_LLVM_CONFIG NAMES llvm-config-${COMPASS_LLVM_MAJOR} llvm-config
             HINTS "$ENV{LLVM_SYS_221_PREFIX}/bin")
if(COMPASS_LLVM_CONFIG)
  execute_process(COMMAND "${COMPASS_LLVM_CONFIG}" --version --prefix OUTPUT_VARIABLE answers)
  string(REPLACE "\n" ";" answers "${answers}")
  list(POP_FRONT answers COMPASS_LLVM_VERSION COMPASS_LLVM_PREFIX)
endif()
if(NOT COMPASS_LLVM_VERSION MATCHES "^${COMPASS_LLVM_MAJOR}\\.")
  set(found "${COMPASS_LLVM_CONFIG} ${COMPASS_LLVM_VERSION}")
  unset(COMPASS_LLVM_CONFIG CACHE)
  message(FATAL_ERROR "Building compass needs LLVM ${COMPASS_LLVM_MAJOR}, but found: ${found}. "
                      "Install llvm-${COMPASS_LLVM_MAJOR}-dev, or set COMPASS_LLVM_CONFIG.")
endif()

set(llvm_bin "${COMPASS_LLVM_PREFIX}/bin")
find_program(COMPASS_LLD ld.lld PATHS "${llvm_bin}" NO_DEFAULT_PATH REQUIRED)
find_program(COMPASS_FLANG flang PATHS "${llvm_bin}" NO_DEFAULT_PATH)
