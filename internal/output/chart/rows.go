package chart

import (
	"gonum.org/v1/plot/vg"
)

// An Interval is an estimate in a forest plot. A Value that is not above zero has only its texts.
type Interval struct {
	Value, Low, High float64
	Look
	Text   string // in the right margin
	Remark string // after it, or on a phone below it
	// Heading makes it a row that only names those below.
	Heading string
	Hint
}

// Intervals has one for each of the Y axis's Names.
type Intervals []Interval

func (rows Intervals) extend(x, _ *span) {
	for _, row := range rows {
		x.add(row.Value, row.Low, row.High)
	}
}

func (rows Intervals) textWidths() (text, remark vg.Length) {
	for _, row := range rows {
		text = max(text, bold(textStyle(Text, fontSize)).Width(row.Text))
		remark = max(remark, textStyle(Text, fontSize).Width(row.Remark))
	}
	return text + 12, remark + 8
}

func (rows Intervals) margin(narrow bool) vg.Length {
	text, remark := rows.textWidths()
	if narrow {
		return max(text, remark)
	}
	return text + remark
}

func (rows Intervals) draw(s *surface) {
	width, _ := rows.textWidths()
	if s.narrow {
		width = rows.margin(true)
	}
	for i, row := range rows {
		y, style := s.y(float64(i)), bold(textStyle(row.Ink, fontSize))
		if row.Heading != "" {
			s.heading(row.Heading, y)
			continue
		}
		s.hinted(row.Hint, func() {
			if row.Value <= 0 {
				s.glyph(NoShape, row.Ink, vg.Point{X: s.Max.X, Y: y}, markRadius, false)
				return
			}
			if row.High > row.Low {
				s.StrokeLine2(Solid.style(row.Ink), s.clampX(row.Low), y, s.clampX(row.High), y)
			}
			s.glyph(row.Shape, row.Ink, vg.Point{X: s.x(row.Value), Y: y}, markRadius+0.5, row.Hollow)
		})
		remark, end := textStyle(Muted, fontSize), s.Max.X+width
		remarkAt := vg.Point{X: end + 8, Y: y}
		if s.narrow {
			remark = textStyle(Muted, smallSize)
			remarkAt = vg.Point{X: end - remark.Width(row.Remark), Y: y - 6}
			y += 6
		}
		s.FillText(style, vg.Point{X: end - style.Width(row.Text), Y: y}, row.Text)
		s.FillText(remark, remarkAt, row.Remark)
	}
}

func (s *surface) heading(text string, y vg.Length) {
	style := bold(textStyle(Text, fontSize))
	s.fillBox(Paper, s.left, y-9, s.Max.X+1, y+12)
	s.FillText(style, vg.Point{X: s.left, Y: y}, fit(style, text, s.Max.X-s.left))
}

// A Cell is one square of a heat map.
type Cell struct {
	Column, Row int
	Heat        float64 // from 0 to 1
	Text        string
	Brief       string // in place of Text, where that does not fit
	Detail      string // a second line, where it fits
	Void        bool   // it has no value, and is hatched
	Ink         Ink    // of a void cell's text
	Hint
}

// Cells lie on two axes of Names.
type Cells []Cell

func (Cells) extend(_, _ *span) {}

func (cells Cells) draw(s *surface) {
	for _, cell := range cells {
		column, row := float64(cell.Column), float64(cell.Row)
		x0, x1, y0, y1 := s.x(column-0.5)+1, s.x(column+0.5)-1, s.y(row+0.5)+1, s.y(row-0.5)-1
		fill, ink := heat(cell.Heat)
		s.hinted(cell.Hint, func() {
			if cell.Void {
				ink = cell.Ink
				s.hatch(x0, y0, x1, y1)
			} else {
				s.fillBox(fill, x0, y0, x1, y1)
			}
			cell.write(s, ink, vg.Point{X: s.x(column), Y: s.y(row)}, x1-x0-2)
		})
	}
}

func (cell Cell) write(s *surface, ink Ink, at vg.Point, room vg.Length) {
	main, detail := centred(bold(textStyle(ink, fontSize))), centred(textStyle(ink, smallSize))
	if cell.Void || room < 50 {
		main = centred(textStyle(ink, smallSize))
	}
	text := cell.Text
	if main.Width(text) > room {
		text = cell.Brief
	}
	if cell.Detail != "" && room >= 56 && detail.Width(cell.Detail) <= room {
		s.FillText(detail, at.Sub(vg.Point{Y: 7}), cell.Detail)
		at.Y += 7
	}
	if main.Width(text) <= room {
		s.FillText(main, at, text)
	}
}

func (s *surface) hatch(x0, y0, x1, y1 vg.Length) {
	s.fillBox(wash{Grid, 0.35}, x0, y0, x1, y1)
	var path vg.Path
	for x := x0 - (y1 - y0) + 4; x < x1; x += 11 {
		from, to := max(x, x0), min(x+y1-y0, x1)
		path.Move(vg.Point{X: from, Y: y0 + from - x})
		path.Line(vg.Point{X: to, Y: y0 + to - x})
	}
	s.SetLineStyle(Solid.style(Grid))
	s.SetLineWidth(1)
	s.Stroke(path)
}
