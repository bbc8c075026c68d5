include(${PROJECT_SOURCE_DIR}/cmake/ReportPage.cmake)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
readbench_report_page(${page_source} "${READBENCH_REPORT_CHART_JS}")

readbench_library(report
  SOURCES report.cpp report_data.cpp short_names.cpp standings.cpp ${page_source}
  PUBLIC readbench_gate
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
