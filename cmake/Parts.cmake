# Parts, and the calls to cargo that build them.

set(known_parts "")
set(chosen_parts "")
set(cargo_packages "")
set(cargo_outputs "")
set(staged_files "")

set(release "${COMPASS_CARGO_TARGET_DIR}/release")
set(runtime_archive "${COMPASS_CARGO_TARGET_DIR}/runtime/libcompass_rt.a")
set(stage "${PROJECT_BINARY_DIR}")
file(MAKE_DIRECTORY "${stage}/bin" "${stage}/lib/compass" "${stage}/include" "${stage}/share/doc/compass")

# Makes the file at the relative `path` with the add_custom_command arguments that follow.
macro(compass_stage path)
  add_custom_command(OUTPUT "${stage}/${path}" ${ARGN} WORKING_DIRECTORY "${stage}" VERBATIM)
  list(APPEND staged_files "${stage}/${path}")
endmacro()

# Also installs it, to the same path.
macro(compass_make path)
  compass_stage("${path}" ${ARGN})
  compass_install("${path}")
endmacro()

macro(compass_copy source path)
  compass_make("${path}" COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${path}"
               DEPENDS "${source}")
endmacro()

# Copies a file that cargo builds into `folder`.
macro(compass_from_cargo folder file)
  list(APPEND cargo_outputs "${release}/${file}")
  compass_copy("${release}/${file}" ${folder}/${file})
endmacro()

# A project that fetches compass does not install it with its own files.
function(compass_install path)
  cmake_path(GET path PARENT_PATH folder)
  if(PROJECT_IS_TOP_LEVEL AND folder STREQUAL "bin")
    install(PROGRAMS "${stage}/${path}" DESTINATION bin)
  elseif(PROJECT_IS_TOP_LEVEL)
    install(FILES "${stage}/${path}" DESTINATION "${folder}")
  endif()
endfunction()

macro(compass_part name package)
  list(APPEND known_parts ${name})
  if(NOT COMPASS_PARTS OR "${name}" IN_LIST COMPASS_PARTS)
    list(APPEND chosen_parts ${name})
    list(APPEND cargo_packages --package=${package})
    foreach(program ${ARGN})
      compass_from_cargo(bin ${program})
    endforeach()
  endif()
endmacro()

# Adds the target `compass`. All chosen parts go through one call to cargo, because separate calls
# would unify features differently and compile shared dependencies again.
function(compass_build_parts)
  foreach(part IN LISTS COMPASS_PARTS)
    if(NOT part IN_LIST known_parts)
      list(JOIN known_parts ", " known)
      message(FATAL_ERROR "compass has no part called '${part}'. The parts are: ${known}.")
    endif()
  endforeach()

  set(cargo
      "${CMAKE_COMMAND}" -E env "LLVM_SYS_221_PREFIX=${COMPASS_LLVM_PREFIX}"
      "MLIR_SYS_220_PREFIX=${COMPASS_LLVM_PREFIX}" "TABLEGEN_220_PREFIX=${COMPASS_LLVM_PREFIX}"
      "CARGO_TARGET_DIR=${COMPASS_CARGO_TARGET_DIR}" "${COMPASS_CARGO}")
  list(REMOVE_ITEM cargo_packages --package=compass-rt)
  if(COMPASS_TESTS)
    set(cargo_packages --workspace --lib --bins --tests)
  endif()
  set(commands "")
  if(cargo_packages)
    list(APPEND commands COMMAND ${cargo} build --release ${cargo_packages})
  endif()
  if("runtime" IN_LIST chosen_parts)
    # cargo skips link-time optimisation for a crate that is also built as an rlib.
    list(APPEND commands COMMAND ${cargo} rustc --profile=runtime --package=compass-rt
         --crate-type=staticlib)
  endif()

  add_custom_target(compass-cargo ${commands} BYPRODUCTS ${cargo_outputs}
                    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMENT "Running cargo"
                    USES_TERMINAL VERBATIM)
  add_custom_target(compass ALL DEPENDS ${staged_files})
  add_dependencies(compass compass-cargo)
endfunction()
