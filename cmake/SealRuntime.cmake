# Turns cargo's ARCHIVE into the runtime that users link, OUTPUT, adding the objects in MEMBERS.
#
# cargo's archive exports Rust's standard library, which would clash with a Rust library of the
# user's, and most of it is never called. So the part that the entry points reach is linked into
# one object, in which every other symbol is local.

cmake_minimum_required(VERSION 3.25)

function(run tool)
  execute_process(COMMAND "${LLVM_BIN}/${tool}" ${ARGN} OUTPUT_VARIABLE output
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

run(llvm-nm --quiet --no-llvm-bc --defined-only --extern-only --just-symbol-name "${ARCHIVE}")
string(REPLACE "\n" ";" exports "${output}")
list(FILTER exports INCLUDE REGEX "^(compass_[A-Za-z0-9_]+|ompt_start_tool)$")
list(TRANSFORM exports PREPEND --undefined= OUTPUT_VARIABLE roots)
list(TRANSFORM exports PREPEND --keep-global-symbol= OUTPUT_VARIABLE globals)
# Each shared library keeps its copy to itself, so that copies of different versions do not mix.
list(FILTER exports INCLUDE REGEX "^compass_")
list(TRANSFORM exports REPLACE ".+" "--set-symbol-visibility=\\0=hidden" OUTPUT_VARIABLE hidden)

# Section groups are dissolved, or the linker could drop ours for the user's of the same name.
run(ld.lld -r --gc-sections --force-group-allocation ${roots} "${ARCHIVE}" -o compass_rt.o)
# A program's own OpenMP tool takes the place of the profiler's. dlopen only finds a libomp that is
# already loaded, so a static program never calls it, and need not link it or be warned of it.
run(llvm-objcopy ${globals} ${hidden} --weaken-symbol=ompt_start_tool --weaken-symbol=dlopen
    --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd
    --wildcard "--strip-unneeded-symbol=GCC_except_table*" compass_rt.o)

file(REMOVE "${OUTPUT}")
run(llvm-ar rcs "${OUTPUT}" compass_rt.o ${MEMBERS})
file(REMOVE compass_rt.o)
