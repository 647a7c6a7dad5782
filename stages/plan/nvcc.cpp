#include "stages/plan/argv.hpp"
#include "stages/plan/dry_run.hpp"
#include "stages/plan/flags.hpp"
#include "stages/plan/nvcc_flags.hpp"
#include "stages/plan/target.hpp"
#include "stages/system/text.hpp"

namespace stages::plan {
namespace {

// Turns nvcc's commands into steps, in their order.
class NvccSteps {
 public:
  explicit NvccSteps(Draft& draft) : draft_(draft) {}

  void add(const DryRun::Line& line) {
    Step step{.tool = program_name(line.argv), .argv = line.argv, .env = line.env};
    if (step.tool != "nvlink") step.source = draft_.source_of(step.argv);
    name_temporaries(step);
    if (step.tool == "cudafe++") return add_front_end(step);
    if (step.tool == "cicc") return add_device_compiler(step);
    if (step.tool == "ptxas") return add_ptx_assembler(step);
    if (step.tool == "fatbinary") return add_bundler(step);
    if (step.tool == "nvlink") return add_device_linker(step);
    if (step.tool == "--") return add_dependency_rule(step);
    if (step.argv.size() > 2 && step.argv[1] == "cr") return add_archiver(step);
    if (has_word(step.argv, "-E")) return add_preprocessor(step);
    if (has_word(step.argv, "-c")) return add_host_compiler(step);
    if (has_word(step.argv, "-Wl,--start-group") || has_prefix(step.argv, "-L")) {
      note_host_compiler(step);
      draft_.add_link(step);
      return;
    }
    draft_.add_unknown(step);
  }

 private:
  // `tmpxft_PID_0-6_hello.cudafe1.cpp` becomes `hello.cudafe1.cpp`, which is what --keep calls it.
  // --keep itself will not do: it gives a/h.cu and b/h.cu the same names.
  void name_temporaries(const Step& step) {
    for (const auto& word : step.argv) {
      const auto start = word.rfind("tmpxft_");
      if (start == std::string::npos) continue;
      const auto file = word.substr(start, word.find('"', start) - start);
      if (!seen_.insert(file).second) continue;
      const auto rest = file.substr(file.find('_', file.find('-')) + 1);
      const auto own = step.source.stem().string();
      auto tail = step.source.empty()     ? rest.rfind("_dlink")
                  : rest.starts_with(own) ? own.size()
                                          : 0;
      if (tail == 0 || tail == std::string::npos) tail = std::min(rest.find('.'), rest.size());
      const auto name = draft_.stem(step.source) + rest.substr(tail);
      draft_.rename(file, name);
      draft_.rename(draft_.scratch() / file, name);
    }
  }

  // A temporary file keeps the name that it got above; a final one gets the usual suffix.
  Output output(const Step& step, const std::string& flag, const std::string& suffix, Kind kind,
                std::string_view role = {}) const {
    const bool temporary = value_of(step.argv, flag).value_or("").contains("tmpxft_");
    return {flag, temporary ? "" : suffix, kind, role};
  }

  std::vector<Output> present(const Step& step, std::vector<Output> outputs) const {
    std::erase_if(outputs, [&](const Output& output) { return !value_of(step.argv, output.flag); });
    if (has_word(step.argv, "--gen_module_id_file")) outputs.push_back({"--module_id_file_name"});
    return outputs;
  }

  void note_host_compiler(const Step& step) {
    const auto path =
        find_program(step.argv[0], step.env.contains("PATH") ? step.env.at("PATH") : "");
    if (draft_.plan.tools.size() > 1 || !path) return;
    const auto host = identify(*path);
    draft_.plan.tools.push_back(host ? host->tool : Tool{path->filename(), *path});
    for (const auto& folder : system_folders(*path)) {
      if (!std::ranges::contains(draft_.plan.system_folders, folder)) {
        draft_.plan.system_folders.push_back(folder);
      }
    }
    host_is_clang_ = host && host->family == Family::Clang;
  }

  // gcc is a driver too; the work is done by cc1 or cc1plus.
  void name_host_tool(Step& step) {
    note_host_compiler(step);
    step.tool = host_is_clang_ ? "clang" : value_of(step.argv, "-x") == "c" ? "cc1" : "cc1plus";
  }

  // The rewritten host source includes the stub, which includes the fatbin's C array.
  void add_included_files(Step& step) const {
    const auto host_code = [&](const std::string& word) { return word.ends_with(".cudafe1.cpp"); };
    if (!std::ranges::any_of(step.argv, host_code) || !included_.contains(step.source)) return;
    step.inputs = included_.at(step.source);
  }

  void reads_late(Step& step, const fs::path& input) const {
    const auto* made = draft_.plan.artifact(input);
    if (made != nullptr && !has_word(step.late_needs, made->step))
      step.late_needs.push_back(made->step);
  }

  void add_preprocessor(Step& step) {
    name_host_tool(step);
    add_included_files(step);
    step.stage = Stage::Preprocess;
    if (const auto macro = value_of(step.argv, "-D__CUDA_ARCH__"); macro && step.inputs.empty()) {
      const auto* variant = has_prefix(step.argv, "-D__CUDA_ARCH_FEAT_SM")             ? "a"
                            : has_prefix(step.argv, "-D__CUDA_ARCH_FAMILY_SPECIFIC__") ? "f"
                                                                                       : "";
      step.side = Side::Device;
      step.arch = fmt::format("sm_{}{}", arch_number(*macro) / 10, variant);
    }
    const auto suffix = preprocessed_suffix(step.tool != "cc1");
    preprocessors_[step.source].push_back(
        draft_
            .add(step,
                 {output(step, has_word(step.argv, "-o") ? "-o" : "", suffix, Kind::Preprocessed)})
            .id);
    last_source_ = step.source;
  }

  void add_front_end(Step& step) {
    const auto stub = draft_.rewritten({"", value_of(step.argv, "--stub_file_name").value_or("")});
    included_[step.source].emplace_back(stub.back());
    draft_.add(step, present(step, {{"--gen_c_file_name", "", Kind::Generated, role::kHostCode}}));
  }

  void add_device_compiler(Step& step) {
    step.side = Side::Device;
    step.arch = real_arch(value_of(step.argv, "-arch").value_or(""));
    const bool ptx = !has_word(step.argv, "--emit-optix-ir") && !has_word(step.argv, "-lto");
    auto& compile = draft_.add(
        step, present(step, {output(step, "-o", ptx ? ".ptx" : ".nvvm",
                                    ptx ? Kind::Ptx : Kind::Generated),
                             {"--stub_file_name", "", Kind::Generated, role::kStub},
                             {"--gen_device_file_name", "", Kind::Generated, role::kDeviceCode},
                             {"--gen_c_file_name"},
                             output(step, "-olto", ".ltoir", Kind::Generated)}));
    // cicc parses the whole source before it asks for the module id, which cudafe++ writes.
    for (const auto& input : compile.inputs) {
      if (input.extension() == ".module_id") reads_late(compile, input);
    }
  }

  void add_ptx_assembler(Step& step) {
    step.stage = Stage::Assemble;
    step.side = Side::Device;
    step.arch = real_arch(value_of(step.argv, "-arch").value_or(""));
    if (!has_word(step.argv, "-o")) {  // for -code=compute_NN it only checks the PTX
      draft_.add(step, {});
      return;
    }
    draft_.add(step, {output(step, "-o", "." + step.arch + ".cubin", Kind::Cubin)});
  }

  void add_bundler(Step& step) {
    step.stage = Stage::Bundle;
    step.side = Side::Device;
    const bool linked = has_word(step.argv, "-link");
    const auto role = linked ? role::kDeviceLink : std::string_view();
    const bool delivered = value_of(step.argv, "--create").has_value();
    if (!delivered) step.argv.emplace_back("--create=");  // it would write the file, to be removed
    std::vector<Output> outputs{
        {"--create", linked ? "_dlink.fatbin" : ".fatbin", Kind::Fatbin, role, !delivered}};
    if (value_of(step.argv, "--embedded-fatbin")) {
      outputs.push_back(
          {"--embedded-fatbin", "", Kind::Generated, linked ? role : role::kFatbinSource});
    }
    included_[step.source].push_back(draft_.add(step, outputs).outputs.back());
  }

  void add_device_linker(Step& step) {
    step.stage = Stage::DeviceLink;
    step.side = Side::Device;
    step.arch = real_arch(value_of(step.argv, "--arch").value_or(""));
    draft_.add(
        step,
        present(step, {output(step, "-o", "_dlink.cubin", Kind::Cubin, role::kDeviceLink),
                       {"--register-link-binaries", "", Kind::Generated, role::kDeviceLink}}));
  }

  void add_host_compiler(Step& step) {
    name_host_tool(step);
    if (has_prefix(step.argv, "-DREGISTERLINKBINARYFILE")) {  // wraps nvlink's result in an object
      step.stage = Stage::DeviceLink;
      auto& wrap =
          draft_.add(step, {output(step, "-o", "_dlink.o", Kind::Object, role::kDeviceLink)});
      for (const auto& included : wrap.inputs) reads_late(wrap, included);
      return;
    }
    add_included_files(step);
    const bool from_source = step.inputs.empty() && !step.source.empty();
    if (from_source) add_preprocessor_beside(step);

    // nvcc goes straight to the object. Stopping at the assembly on the way changes nothing, except
    // under clang's LTO, where there is none.
    const auto object = value_of(step.argv, "-o").value_or("");
    const bool splits = !(host_is_clang_ && has_prefix(step.argv, "-flto"));
    if (splits) replace_word(step.argv, "-c", "-S");
    auto& compile = draft_.add(step, {splits ? Output{"-o", ".s", Kind::Asm, {}, true}
                                             : Output{"-o", ".o", Kind::Object}});
    // The stub is included at the very end of the host source.
    for (const auto& included : step.inputs) reads_late(compile, included);
    for (auto& [saved, argv] : compile.detours) {
      argv = compile.argv;
      set_value(argv, "-x", saved.extension() == ".i" ? "cpp-output" : "c++-cpp-output");
      erase_with_values(argv, {"-include"});
      replace_word(argv, draft_.spelling(compile.source), draft_.plan.word(saved));
    }
    if (splits) draft_.add_assembler(compile, assembler_flags(step.argv), object);
  }

  void add_preprocessor_beside(Step& compile) {
    if (!preprocessors_.contains(compile.source)) {
      Step side = compile;
      side.stage = Stage::Preprocess;
      replace_word(side.argv, "-c", "-E");
      side.argv.emplace_back("-w");
      const auto suffix = preprocessed_suffix(value_of(side.argv, "-x") != "c");
      preprocessors_[side.source] = {draft_.add_side_step(side, suffix, Kind::Preprocessed).id};
    }
    compile.needs = preprocessors_[compile.source];
    const auto saved = std::ranges::find(draft_.plan.steps, compile.needs.front(), &Step::id);
    compile.detours = {{saved->outputs.front()}};
  }

  static Words assembler_flags(const Words& argv) {
    Words kept{argv[0]};
    for (size_t at = 1; at < argv.size(); ++at) {
      const auto starts = [&](std::string_view prefix) { return argv[at].starts_with(prefix); };
      if (argv[at - 1] == "-Xassembler" ||
          std::ranges::any_of(Spellings{"-m", "-g", "-Wa,", "-Xassembler", "-B", "--target="},
                              starts)) {
        kept.push_back(argv[at]);
      }
    }
    return kept;
  }

  // "-- Filter Dependencies -- > FILE" is work that nvcc does itself, so nvcc -M has to do it.
  void add_dependency_rule(Step& step) {
    auto line = draft_.line;
    const bool all =
        line.has({"-M", "-MD", "--generate-dependencies", "--generate-dependencies-with-compile"});
    const bool target_is_output = line.output() && !line.has_flag_that(only_preprocesses) &&
                                  !line.has({"-MT", "--dependency-target-name"});
    Words argv{draft_.plan.driver.tool.path, all ? "-M" : "-MM", draft_.spelling(last_source_)};
    if (target_is_output) append(argv, {"-MT", *line.output()});
    if (line.has({"-dc", "--device-c"})) argv.emplace_back("-rdc=true");
    for (const auto test : {stops_early, names_the_output, writes_a_make_rule})
      line.drop_flags_that(test);
    append(argv, line.flags());
    for (const auto& flag : draft_.plan.added_flags) {
      if (flag.starts_with("-arch") || flag.starts_with("-gencode")) argv.push_back(flag);
    }
    const auto file = value_of(step.argv, ">");
    if (file) append(argv, {"-o", *file});
    draft_.add({.needs = preprocessors_[last_source_],
                .stage = Stage::Preprocess,
                .source = last_source_,
                .argv = argv},
               {{file ? "-o" : "", ".d", Kind::Generated, role::kDependencies}});
  }

  void add_archiver(Step& step) {
    // nvcc leaves it to the shell to ask gcc for its archiver: "`gcc -print-prog-name=ar`".
    if (step.argv[0].starts_with('`')) {
      const auto question = split_words(between(step.argv[0], "`", "`"));
      step.argv[0] = trim(capture({question, draft_.plan.cwd, step.env}).out);
    }
    step.stage = Stage::Link;
    step.tool = "ar";
    step.source.clear();
    draft_.add(step, {{"cr", ".a", Kind::Library}});
  }

  Draft& draft_;
  std::set<std::string> seen_;
  std::map<fs::path, std::vector<fs::path>> included_;  // by source
  std::map<fs::path, Words> preprocessors_;             // step ids, by source
  fs::path last_source_;
  bool host_is_clang_ = false;
};

// Each architecture's nvlink writes the same registration file over the one before. Ours run side
// by side, so only the last may.
void keep_last_registration(DryRun& run) {
  const auto registers = [](const auto& word) {
    return word.starts_with("--register-link-binaries");
  };
  bool kept = false;
  for (auto& line : run.commands | std::views::reverse) {
    if (kept) std::erase_if(line.argv, registers);
    kept = kept || std::ranges::any_of(line.argv, registers);
  }
}

}  // namespace

void plan_nvcc(Draft& draft, const Words& arches, GpuArch gpu) {
  check_names_for_nvcc(draft);
  add_nvcc_flags(draft, arches, gpu);
  const auto answer = draft.ask_driver({"--dryrun"});
  auto run = parse_nvcc_dry_run(answer.err);
  if (!answer.exit.ok() || run.commands.empty()) return draft.refuse(answer, run.messages);
  draft.plan.warnings = run.messages;

  if (const auto& env = run.commands.front().env; env.contains("TOP")) {
    draft.plan.system_folders.push_back(real_path(env.at("TOP") + "/include"));
  }
  keep_last_registration(run);
  NvccSteps steps(draft);
  for (const auto& line : run.commands) steps.add(line);
}

}  // namespace stages::plan
