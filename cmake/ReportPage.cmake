# The report's page, which is compiled into the program.
readbench_optional_part(REPORT "Write HTML reports")
set(READBENCH_REPORT_CHART_JS "")
if(NOT READBENCH_REPORT STREQUAL "OFF")
  find_file(READBENCH_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js DOC "chart.min.js of Chart.js 3")
  if(EXISTS "${READBENCH_CHART_JS}")
    # Each major version has other options, and would draw the charts wrongly or not at all.
    file(READ "${READBENCH_CHART_JS}" banner LIMIT 200)
    if(banner MATCHES "Chart\\.js v3\\.")
      set(READBENCH_REPORT_CHART_JS "${READBENCH_CHART_JS}")
    endif()
  endif()
endif()
readbench_report_part(REPORT "${READBENCH_REPORT_CHART_JS}" "Chart.js 3, such as Debian's libjs-chart.js")

# Generates `output`, which defines report_page(). With an empty `chart_js`, so is the page.
function(readbench_report_page output chart_js)
  set(folder ${PROJECT_SOURCE_DIR}/src/report)
  set(writer ${PROJECT_SOURCE_DIR}/cmake/WriteReportPage.cmake)
  set(scripts format.js model.js series.js glossary.js dom.js filter.js theme.js marks.js charts.js answer.js
              verdict.js stages.js bandwidth.js cores.js bytes.js cases.js hosts.js history.js setup.js
              rows.js inspection.js main.js)
  set(inputs page.html style.css chart-js-licence.txt ${scripts})
  list(TRANSFORM inputs PREPEND ${folder}/page/)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DSCRIPTS=${scripts}" -DCHART_JS=${chart_js} -DOUTPUT=${output}
            -P ${writer}
    DEPENDS ${writer} ${folder}/page.cpp.in ${inputs} ${chart_js}
    VERBATIM)
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
