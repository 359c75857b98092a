#pragma once

#include <evidence/table/cell.hpp>

#include <cstring>
#include <vector>

namespace evidence::detail {

/// Distinct texts, with the codes 0, 1, 2, ... in the order in which they came. Every cell of a
/// category is looked up, so it is a flat table: a node for each text would take thrice as long.
class Dictionary {
 public:
  static constexpr std::size_t absent = ~std::size_t{0};

  std::size_t size() const { return texts_.size(); }
  const std::string& operator[](std::size_t code) const { return texts_[code]; }

  std::size_t find(std::string_view text) const {
    return std::size_t{slots_[slot_of(text, hash_of(text))].code_from_1} - 1;
  }

  /// Returns its code, which is new if the text is.
  std::size_t add(std::string_view text) {
    if (2 * size() >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(text);
    Slot& slot = slots_[slot_of(text, hash)];
    if (slot.code_from_1 == 0) {
      texts_.emplace_back(text);
      slot = {hash, static_cast<std::uint32_t>(size())};
    }
    return slot.code_from_1 - 1;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t code_from_1 = 0;
  };

  static std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(text));
  }

  std::size_t slot_of(std::string_view text, std::uint32_t hash) const {
    for (std::size_t i = hash;; ++i) {
      const Slot& slot = slots_[i &= slots_.size() - 1];
      if (slot.code_from_1 == 0 || (slot.hash == hash && texts_[slot.code_from_1 - 1] == text))
        return i;
    }
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.code_from_1 > 0) slots_[slot_of(texts_[slot.code_from_1 - 1], slot.hash)] = slot;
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
