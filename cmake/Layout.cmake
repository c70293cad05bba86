# The files of an install that are more than a copy of a program.

set(scripts "${CMAKE_CURRENT_LIST_DIR}")
set(plugin "")

if("plugin" IN_LIST chosen_parts)
  set(plugin "${release}/libcompass.so")
  compass_from_cargo(lib libcompass.so)
endif()

if("driver" IN_LIST chosen_parts)
  list(APPEND cargo_outputs "${release}/compass-driver")
  foreach(driver compass-cc compass-c++ compass-fc)
    compass_make(
      bin/${driver}
      COMMAND "${CMAKE_COMMAND}" "-DLLVM_BIN=${llvm_bin}" "-DDRIVER=${release}/compass-driver"
              "-DPLUGIN=${plugin}" -DOUTPUT=bin/${driver} -P "${scripts}/StampDriver.cmake"
      DEPENDS "${release}/compass-driver" "${scripts}/StampDriver.cmake" ${plugin})
  endforeach()
endif()

if("runtime" IN_LIST chosen_parts)
  set(headers "${PROJECT_SOURCE_DIR}/runtime/include")
  list(APPEND cargo_outputs "${runtime_archive}")
  set(fortran_object "")
  set(fortran_module "")
  # The drivers search lib/compass, since include/ may also hold other packages' headers.
  foreach(folder include lib/compass)
    compass_copy("${headers}/compass.h" ${folder}/compass.h)
    compass_copy("${headers}/compass.f90" ${folder}/compass.f90)
  endforeach()

  if(COMPASS_FLANG)
    set(fortran_object "${stage}/compass_module.o")
    set(fortran_module "${stage}/include/compass.mod")
    # flang leaves an unchanged module file alone, which would keep it out of date.
    compass_make(
      include/compass.mod
      COMMAND "${COMPASS_FLANG}" -O2 -fPIC -c include/compass.f90 -module-dir include
              -o "${fortran_object}"
      COMMAND "${CMAKE_COMMAND}" -E touch include/compass.mod
      BYPRODUCTS "${fortran_object}"
      DEPENDS "${stage}/include/compass.f90")
    compass_copy("${fortran_module}" lib/compass/compass.mod)
  endif()

  compass_make(
    lib/libcompass_rt.a
    COMMAND "${CMAKE_COMMAND}" "-DLLVM_BIN=${llvm_bin}" "-DARCHIVE=${runtime_archive}"
            "-DMEMBERS=${fortran_object}" -DOUTPUT=lib/libcompass_rt.a
            -P "${scripts}/SealRuntime.cmake"
    DEPENDS "${runtime_archive}" "${scripts}/SealRuntime.cmake" ${fortran_module})
endif()

# The dialect, for mlir-opt --load-dialect-plugin.
if("mlir" IN_LIST chosen_parts)
  list(APPEND cargo_packages --package=compass-dialect)
  compass_from_cargo(lib libcompass_dialect.so)
endif()

# The benchmark programs' Matrix Market reader, which is not installed.
if("mtx" IN_LIST chosen_parts)
  list(APPEND cargo_outputs "${release}/libcompass_mtx.a")
  compass_stage(lib/libcompass_mtx.a COMMAND "${CMAKE_COMMAND}" -E copy
                "${release}/libcompass_mtx.a" lib DEPENDS "${release}/libcompass_mtx.a")
endif()

compass_copy("${PROJECT_SOURCE_DIR}/LICENSE" share/doc/compass/copyright)
