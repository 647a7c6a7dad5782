#pragma once

#include <array>
#include <string_view>

namespace stages {

// A GPU, by its maker's published figures. The limits of one multiprocessor follow from `sm`; see
// multiprocessor.hpp.
struct Card {
  std::string_view name;  // for --gpu-model
  std::string_view title;
  int sm;
  int multiprocessors;
  int boost_mhz;
  int memory_mhz;  // with two transfers in each cycle
  int bus_bits;
  int l2_kib;
  int memory_gib;
  int floats_for_each_double;  // the ratio of the two speeds
};

// Of the cards of one architecture, the first is the default.
// clang-format off
inline constexpr std::array<Card, 11> kCards = {{
    {"p100",    "Tesla P100 PCIe",   60,  56, 1329,   715, 4096,  4096,  16,  2},
    {"gtx1080", "GeForce GTX 1080",  61,  20, 1733,  5005,  256,  2048,   8, 32},
    {"v100",    "Tesla V100 SXM2",   70,  80, 1530,   877, 4096,  6144,  16,  2},
    {"t4",      "Tesla T4",          75,  40, 1590,  5001,  256,  4096,  16, 32},
    {"a100",    "A100 SXM4 40 GB",   80, 108, 1410,  1215, 5120, 40960,  40,  2},
    {"rtx3060", "GeForce RTX 3060",  86,  28, 1777,  7501,  192,  2304,  12, 64},
    {"l4",      "L4",                89,  58, 2040,  6251,  192, 49152,  24, 64},
    {"rtx4090", "GeForce RTX 4090",  89, 128, 2520, 10501,  384, 73728,  24, 64},
    {"h100",    "H100 SXM",          90, 132, 1980,  2619, 5120, 51200,  80,  2},
    {"h200",    "H200 SXM",          90, 132, 1980,  3201, 6016, 61440, 141,  2},
    {"rtx5090", "GeForce RTX 5090", 120, 170, 2407, 14001,  512, 98304,  32, 64},
}};
// clang-format on

// Null if there is none.
constexpr const Card* card_named(std::string_view name) {
  for (const Card& card : kCards) {
    if (card.name == name) return &card;
  }
  return nullptr;
}

// The newest card that is not newer than the architecture, or else the oldest of all.
constexpr const Card& card_for(int sm) {
  const Card* best = kCards.data();
  for (const Card& card : kCards) {
    if (card.sm <= sm && card.sm > best->sm) best = &card;
  }
  return *best;
}

}  // namespace stages
