// The text of the two result files, in upstream's schema and dialect: commas, CRLF, quotes only where needed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/step_rows.hpp"

namespace readbench {

inline constexpr std::string_view run_csv_header =
    "run_start_ts,run_end_ts,run_type,ml_model_name,ml_model_type,num_layers,batch_size,config_params,"
    "precision,dataset_name,profiler_name,input_sequence_length,output_sequence_length,image_dimension\r\n";

inline constexpr std::string_view measurement_csv_header =
    "step_start_ts,step_end_ts,iteration,step_name,measurement_name,value,step_warm_up_num_iterations,"
    "target,device_power,device_temperature\r\n";

// Looks past blanks, which an import may trim, and past apostrophes, so that a reader can always take one
// off.
bool could_be_formula(std::string_view text);

// A cell of valid UTF-8. One that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_text(std::string_view text);

// The shortest text that reads back as the same number. Whole numbers have no point or exponent.
std::string csv_number(double value);

std::string csv_line(const std::vector<std::string>& cells);

// The whole run file.
std::string run_csv(const RunInfo& run);

// The record's lines of the measurement file. Throws Failure for a value that is not finite.
std::string measurement_csv_rows(const StepRows& record);

}  // namespace readbench
