#pragma once

#include "stages/build/folder.hpp"
#include "stages/build/hashes.hpp"
#include "stages/build/head_start.hpp"
#include "stages/build/reads.hpp"
#include "stages/system/process.hpp"

namespace stages::build {

struct Execution {
  Exit exit;  // its time does not include a pause for the late needs
  Reads reads;
  bool watched = false;  // whether the system let us see the reads
};

// Runs a step's command, saves its log, and enters its outputs in the ledger, or removes them if it
// fails. `head_start` is null unless the step starts before its late needs have ended.
Execution run_tool(const Step& step, HeadStart* head_start, OutputFolder& folder, Hashes& hashes);

}  // namespace stages::build
