# Copies DRIVER to OUTPUT with the hash of PLUGIN in a section of its own.
#
# A compiler cache sees only the driver's file. With the stamp, a new plugin changes both its time
# and its content, and the cache misses.

set(hash "none")
if(PLUGIN)
  file(SHA256 "${PLUGIN}" hash)
endif()
file(WRITE "${OUTPUT}.stamp" "${hash}")
execute_process(
  COMMAND "${LLVM_BIN}/llvm-objcopy" --strip-all "--add-section=.compass.plugin=${OUTPUT}.stamp"
          "${DRIVER}" "${OUTPUT}"
  COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${OUTPUT}.stamp")
