# `report` as it is in a build without Chart.js. The linker takes this empty page before the library's.
set(empty_page ${CMAKE_CURRENT_BINARY_DIR}/empty_page.cpp)
readbench_report_page(${empty_page} "")
add_executable(report_without_charts without_charts_main.cpp ${empty_page})
readbench_configure(report_without_charts)
target_link_libraries(report_without_charts PRIVATE readbench_cli_results)

readbench_program_test(test_inspection_page.py)
readbench_program_test(test_report_command.py)
readbench_program_test(test_report_page.py)
readbench_program_test(test_report_runs.py)
