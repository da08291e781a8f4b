#pragma once

#include "tests/support/Catch.h"

#include <QXmlStreamReader>

namespace irscope::test {

/// The contents of every element of that name, one to a line. The document must be well formed.
inline QString svgText(const QByteArray& svg, QStringView element = u"text") {
  QXmlStreamReader xml(svg);
  QStringList found;
  while (!xml.atEnd())
    if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == element) found += xml.readElementText();
  REQUIRE(xml.errorString().toStdString().empty());
  return found.join('\n');
}

} // namespace irscope::test
