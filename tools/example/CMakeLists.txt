cmake_minimum_required(VERSION 3.21)
project(example CXX)

find_package(plumbline REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE plumbline::plumbline)

add_executable(stock stock.cpp)
target_link_libraries(stock PRIVATE plumbline::command)
