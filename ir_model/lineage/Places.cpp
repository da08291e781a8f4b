#include "ir_model/lineage/Places.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"

namespace irscope {
namespace {

/// Through aliases a location may have more parts than could ever be listed.
constexpr int maxPartsVisited = 48;

} // namespace

std::span<const Hash> Places::of(OpId op) {
  const std::string_view location = m_snapshot.locationText(op);
  if (location.empty()) return {};
  const auto [entry, isNew] = m_known.try_emplace(location);
  if (!isNew) return entry->second;
  if (int budget = maxPartsVisited; location.starts_with("loc")) {
    collect(location, budget, entry->second);
  } else if (const Hash whole = m_text.location(op)) {
    entry->second.push_back(whole);
  }
  return entry->second;
}

void Places::collect(std::string_view location, int& budget, Parts& parts) {
  if (--budget < 0) return;
  location = resolveAlias(m_snapshot, trimmed(location));
  Lexer lexer(location);
  const std::string_view kind = lexer.next().text;
  if (kind != "loc" && kind != "fused" && kind != "callsite") {
    if (kind != "unknown") parts.push_back(m_text.partOfLocation(location));
    return;
  }
  if (lexer.accept("<")) lexer.skipGroup();
  lexer.next();
  for (const std::string_view part : splitList(lexer.skipGroup(), kind == "callsite" ? "at" : ","))
    collect(part, budget, parts);
}

} // namespace irscope
