# Each test_NAME.py is the test cli.NAME.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script ${scripts})
    string(REGEX REPLACE "test_(.*)\\.py" "cli.\\1" name ${script})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${script}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
                         ENVIRONMENT LINRAIL_PROGRAM=$<TARGET_FILE:linrail_command>)
endforeach()
