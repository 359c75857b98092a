#pragma once

#include <evidence/table/cell.hpp>

#include <Eigen/Core>

#include <cstring>
#include <vector>

namespace evidence::detail {

/// Distinct texts, with the codes 0, 1, 2, ... in the order in which they came. Every cell of a
/// category is looked up, and the time goes on waiting for memory. So this is one flat table, whose
/// slots hold a short text whole.
class Dictionary {
 public:
  static constexpr std::size_t absent = ~std::size_t{0};

  std::size_t size() const { return texts_.size(); }
  const std::string& operator[](std::size_t code) const { return texts_[code]; }

  std::size_t find(std::string_view text) const {
    return std::size_t{slots_[slot_of(text, stamp_of(text))].code_from_1} - 1;
  }

  void prefetch(std::string_view text) const {
    if (slots_.size() > 8192) Eigen::internal::prefetch(&slots_[home_of(stamp_of(text))].head);
  }

  /// Returns its code, which is new if the text is.
  std::size_t add(std::string_view text) {
    if (2 * size() >= slots_.size()) grow();
    const Slot stamp = stamp_of(text);
    Slot& slot = slots_[slot_of(text, stamp)];
    if (slot.code_from_1 == 0) {
      texts_.emplace_back(text);
      slot = {stamp.head, stamp.tail, static_cast<std::uint32_t>(size())};
    }
    return slot.code_from_1 - 1;
  }

 private:
  /// The bytes and the length of a short text, or else the hash of a long one.
  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t tail = 0;
    std::uint32_t code_from_1 = 0;
  };
  static constexpr std::size_t longest_short = 11;

  static Slot stamp_of(std::string_view text) {
    if (text.size() > longest_short)
      return {std::hash<std::string_view>{}(text), ~std::uint32_t{0}};
    Slot stamp{0, static_cast<std::uint32_t>(text.size())};
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (i < 8) stamp.head = stamp.head << 8U | static_cast<unsigned char>(text[i]);
      if (i >= 8) stamp.tail = stamp.tail << 8U | static_cast<unsigned char>(text[i]);
    }
    return stamp;
  }

  /// Multiplying by 2^64 over the golden ratio mixes low bits into the high ones.
  std::size_t home_of(const Slot& stamp) const {
    constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
    const std::uint64_t mixed = (stamp.head ^ stamp.tail * golden) * golden;
    return static_cast<std::size_t>((mixed ^ mixed >> 32U) * golden >> 32U) & (slots_.size() - 1);
  }

  std::size_t slot_of(std::string_view text, const Slot& stamp) const {
    for (std::size_t i = home_of(stamp);; i = (i + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[i];
      if (slot.code_from_1 == 0) return i;
      if (slot.head != stamp.head || slot.tail != stamp.tail) continue;
      if (text.size() <= longest_short || texts_[slot.code_from_1 - 1] == text) return i;
    }
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      std::size_t i = home_of(slot);
      while (slot.code_from_1 > 0 && slots_[i].code_from_1 > 0) i = (i + 1) & (slots_.size() - 1);
      if (slot.code_from_1 > 0) slots_[i] = slot;
    }
  }

  std::vector<std::string> texts_;
  std::vector<Slot> slots_ = std::vector<Slot>(4);
};

/// A cell as a dictionary holds it: its text or, if it has none, a zero byte, its kind and its
/// bits. Spelling a number is slow, and so is done only for each distinct one.
class CellKey {
 public:
  explicit CellKey(const Cell& cell) : text_(cell.text) {
    if (!text_.empty()) return;
    bytes_[1] = static_cast<char>(cell.kind);
    const double value = cell.value + 0.0;  // -0 + 0 is 0
    if (cell.kind == Cell::Kind::integer) std::memcpy(&bytes_[2], &cell.integer, 8);
    if (cell.kind != Cell::Kind::integer) std::memcpy(&bytes_[2], &value, 8);
  }

  std::string_view view() const {
    return text_.empty() ? std::string_view(bytes_.data(), bytes_.size()) : text_;
  }

  static std::string name_of(const std::string& key) {
    if (key.size() != size || key[0] != 0) return key;
    Cell cell{static_cast<Cell::Kind>(key[1])};
    std::memcpy(&cell.value, &key[2], 8);
    std::memcpy(&cell.integer, &key[2], 8);
    return cell.name();
  }

 private:
  static constexpr std::size_t size = 10;
  std::string_view text_;
  std::array<char, size> bytes_{};
};

}  // namespace evidence::detail
