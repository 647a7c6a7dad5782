// The command line, the clock and the output of the three programs.
//
//     PROGRAM NAME[:SIZE[:PASSES]]...
//
// prints a line for each name: the name, the seconds of the best pass, the checksum of the result,
// and by what fraction another program's checksum may differ.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "problems.h"

[[noreturn]] inline void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Both devices compile a kernel during its first passes. Very slow passes are not repeated as
// often.
template <class Runner>
void warm_up(Runner& runner) {
  double spent = 0;
  for (int pass = 0; (pass < 4 || spent < 0.3) && spent < 2; ++pass) {
    spent += seconds_of([&] {
      runner.reset();
      runner.pass();
    });
  }
}

template <class Runner>
double best_seconds(Runner& runner, int passes) {
  double best = 1e9;
  for (int pass = 0; pass < passes; ++pass) {
    runner.reset();
    best = std::min(best, seconds_of([&] { runner.pass(); }));
  }
  return best;
}

// Each place has its own weight, so that a right value in a wrong place changes the sum.
inline double checksum(const Problem& p) {
  const auto weight = [&](size_t i) { return p.partial_sums ? 1.0 : 1.0 + scrambled(i) % 251; };
  double sum = 0;
  for (size_t i = 0; i < p.out.size(); ++i) sum += weight(i) * p.out[i];
  for (size_t i = 0; i < p.counts.size(); ++i) sum += weight(i) * p.counts[i];
  return sum;
}

inline Problem make_problem(const std::string& name, int size) {
  std::string known;
  for (const ProblemKind& kind : problem_kinds) {
    known += std::string(" ") + kind.name;
    if (name != kind.name) continue;
    Problem problem;
    problem.name = name;
    problem.n = size > 0 ? size : kind.usual_size;
    kind.fill(problem);
    return problem;
  }
  fail("give NAME[:SIZE[:PASSES]], where NAME is one of:" + known);
}

// A Runner is made from a problem. reset() gives the results their first values, pass() computes
// them and waits, and fetch() stores them in the problem.
template <class Runner>
int measure(int argc, char** argv) {
  for (int i = 1; i < std::max(argc, 2); ++i) {
    char name[32] = "";
    int size = 0, passes = 5;
    if (i < argc) std::sscanf(argv[i], "%31[^:]:%d:%d", name, &size, &passes);
    Problem problem = make_problem(name, size);
    Runner runner(problem);
    warm_up(runner);
    const double seconds = best_seconds(runner, passes);
    runner.fetch();
    std::printf("%s %g %.17g %g\n", name, seconds, checksum(problem), problem.tolerance);
  }
  return 0;
}
