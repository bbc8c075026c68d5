# Read by CPack for each generator.
if(CPACK_GENERATOR STREQUAL "DEB")
  # dpkg-shlibdeps insists on a debian/control in its working folder.
  set(folder ${CPACK_PACKAGE_DIRECTORY}/shlibdeps)
  file(WRITE ${folder}/debian/control "")
  execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${CPACK_READBENCH_PROGRAM}
                  WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE depends OUTPUT_STRIP_TRAILING_WHITESPACE
                  RESULT_VARIABLE failed ERROR_VARIABLE cause)
  if(failed)
    message(FATAL_ERROR "dpkg-shlibdeps (in dpkg-dev) could not list the dependencies: ${failed} ${cause}")
  endif()
  string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}")
endif()
