pfz_test(records USES record)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  pfz_test(kernel_header USES record)
endif()
