#pragma once

#include <string>

#include "stages/model/manifest.hpp"
#include "stages/pipeline/pipeline.hpp"
#include "stages/plan/plan.hpp"

// What the tools said, and whether the build failed.
namespace stages::pipeline {

// What the plain driver would have shown of a step's log.
std::string messages_of(const plan::Job& job, const fs::path& folder, const Step& step);

std::string note_on_optional_step(const Step& failed);

// Makes the first step that failed the manifest's failure, and adds advice to it, or to the
// driver's refusal of the command.
void find_failure(const plan::Job& job, const Commentary& commentary, Manifest& manifest);

}  // namespace stages::pipeline
