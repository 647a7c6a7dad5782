# The CPU device's kernel compiler. It is a program of its own, so that LLVM stays out of the user's.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()
add_executable(cudastages-compile main.cpp linking.cpp)
set_target_properties(cudastages-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${BUILD_LIB}" UNITY_BUILD ON)
target_compile_options(cudastages-compile PRIVATE -O0) # the time is all LLVM's own
target_include_directories(cudastages-compile SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(cudastages-compile PRIVATE LLVMX86CodeGen LLVMAsmParser LLVMInstCombine LLVMScalarOpts LLVMObject)
target_link_options(cudastages-compile PRIVATE "LINKER:--gc-sections,--as-needed,--strip-all")
add_dependencies(product cudastages-compile)

install(TARGETS cudastages-compile RUNTIME_DEPENDENCY_SET carried RUNTIME DESTINATION lib/cudastages)
installed_search_path(lib/cudastages/cudastages-compile "$ORIGIN/private")
