# Part of Linrail's build, and also a project of its own that uses an installed Linrail.
cmake_minimum_required(VERSION 3.22)
project(LinrailExamples C)

if(NOT TARGET Linrail::linrail)
    find_package(Linrail REQUIRED)
endif()

add_executable(example_solve solve.c)
target_link_libraries(example_solve PRIVATE Linrail::linrail)
