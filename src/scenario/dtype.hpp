// The types of a tensor's elements.
#pragma once

#include <array>
#include <cstddef>

#include "base/text.hpp"

namespace readbench {

enum class Dtype { bf16, f16, f32, u8, i8, u16, i16, u32, i32, bf8_b, bf4_b, i64, f64 };

// A type that we only move goes by another of its size.
inline constexpr auto dtype_aliases = std::to_array<Alias>(
    {{"bfloat16", "bf16"},    {"float16", "f16"},      {"fp16", "f16"},        {"half", "f16"},
     {"float32", "f32"},      {"fp32", "f32"},         {"float", "f32"},       {"uint8", "u8"},
     {"bool", "u8"},          {"float8_e4m3fn", "u8"}, {"float8_e5m2", "u8"},  {"int8", "i8"},
     {"uint16", "u16"},       {"int16", "i16"},        {"short", "i16"},       {"uint32", "u32"},
     {"int32", "i32"},        {"int", "i32"},          {"bf8_b", "bfloat8_b"}, {"bfp8", "bfloat8_b"},
     {"bfp8_b", "bfloat8_b"}, {"bf4_b", "bfloat4_b"},  {"bfp4", "bfloat4_b"},  {"bfp4_b", "bfloat4_b"},
     {"int64", "i64"},        {"uint64", "i64"},       {"long", "i64"},        {"float64", "f64"},
     {"fp8_e4m3", "u8"},      {"fp64", "f64"},         {"double", "f64"}});
inline constexpr Names<Dtype, 13> dtype_names{
    "type",
    {"bf16", "f16", "f32", "u8", "i8", "u16", "i16", "u32", "i32", "bfloat8_b", "bfloat4_b", "i64", "f64"},
    dtype_aliases};

// Without a block float's share of its exponent.
constexpr std::size_t element_bits(Dtype dtype) {
  switch (dtype) {
    case Dtype::bf4_b: return 4;
    case Dtype::u8:
    case Dtype::i8:
    case Dtype::bf8_b: return 8;
    case Dtype::bf16:
    case Dtype::f16:
    case Dtype::u16:
    case Dtype::i16: return 16;
    case Dtype::f32:
    case Dtype::u32:
    case Dtype::i32: return 32;
    case Dtype::i64:
    case Dtype::f64: return 64;
  }
  __builtin_unreachable();
}

// Its elements share exponents, so its tiles can be moved or decoded, but not stripped.
constexpr bool is_block_float(Dtype dtype) { return dtype == Dtype::bf8_b || dtype == Dtype::bf4_b; }

}  // namespace readbench
