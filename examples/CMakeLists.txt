# A project of its own, which uses an installed shapec.
cmake_minimum_required(VERSION 3.22)
project(shapes LANGUAGES C)

find_package(shapec REQUIRED)

add_executable(shapes shapes.c)
target_link_libraries(shapes PRIVATE shapec::shapec)

add_executable(shapes_static shapes.c)
target_link_libraries(shapes_static PRIVATE shapec::static)
