package ingest

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/input"
)

const (
	maxMembers = 10_000
	// As a .json.gz in a .tar.gz in the .zip that a CI service made of it.
	maxLayers = 5
	// A zip is read from its end, so one that is not a file of its own is held in memory.
	maxHeldZip = 256 << 20
	// Deflate shrinks nothing by more than this factor.
	maxDeflation = 1032

	gzipMagic   = "\x1f\x8b\x08"
	zipMagic    = "PK\x03\x04"
	tarMagic    = "ustar"
	tarMagicAt  = 257
	longestHead = tarMagicAt + len(tarMagic)
)

var (
	errArchiveLimit     = errors.New("unpack it, and import the results in it")
	errUnpackedTooLarge = fmt.Errorf("unpacked, it is over the limit of 2 GiB; %w", errArchiveLimit)
	errTooManyMembers   = fmt.Errorf("it is over the limit of 10,000 members; %w", errArchiveLimit)
	errTooManyLayers    = fmt.Errorf("it is packed more than %d times over; %w", maxLayers, errArchiveLimit)
	errHeldZipTooLarge  = fmt.Errorf("it holds a zip over the limit of 256 MiB; %w", errArchiveLimit)
)

// An unpacker holds one input, with all that is packed in it, to the limits.
type unpacker struct {
	bytesLeft   int64
	membersLeft int
	layers      int
}

func newUnpacker() *unpacker { return &unpacker{bytesLeft: MaxFileSize, membersLeft: maxMembers} }

// readStream reads an input that can be only one File.
func (s *source) readStream(r io.Reader) error {
	err := s.readPacked(r, newUnpacker())
	if err != nil || s.members == nil {
		return err
	}
	return fmt.Errorf("%w: it is an archive; save it, and give its path", ErrUnknownFormat)
}

// readPacked reads an input that may be compressed. Of an archive it reads the members.
func (s *source) readPacked(r io.Reader, u *unpacker) error {
	u.layers++
	defer func() { u.layers-- }()
	if u.layers > maxLayers+1 {
		return errTooManyLayers
	}
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(longestHead) // an error comes again with the next read
	file := plainFile(r)
	switch head := string(start); {
	case strings.HasPrefix(head, gzipMagic):
		return s.readGzip(buffered, file, u)
	case len(head) == longestHead && strings.HasSuffix(head, tarMagic):
		return s.readTar(buffered, u)
	case strings.HasPrefix(head, zipMagic) && strings.EqualFold(filepath.Ext(s.Path), ".zip"):
		return s.readZip(buffered, file, u) // by name, since spreadsheets and checkpoints are zips too
	case strings.HasPrefix(head, zipMagic) && s.isWorkbook(buffered):
		return s.readWorkbook(buffered)
	}
	return s.read(buffered)
}

// plainFile returns the whole of r, to be read in any order, or nil where r is a stream.
func plainFile(r io.Reader) *io.SectionReader {
	file, isFile := r.(*os.File)
	if !isFile {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return io.NewSectionReader(file, 0, info.Size())
}

func (s *source) readGzip(r io.Reader, file *io.SectionReader, u *unpacker) error {
	// Counting is far quicker than reading, and holds nothing.
	if file != nil && file.Size() > MaxFileSize/maxDeflation {
		if err := u.gunzip(file, func(io.Reader) error { return nil }); err != nil {
			return err
		}
		u.bytesLeft = MaxFileSize
	}
	return u.gunzip(r, func(unpacked io.Reader) error { return s.readPacked(unpacked, u) })
}

// gunzip gives read the content, and then goes on to the checksum at the end.
func (u *unpacker) gunzip(r io.Reader, read func(io.Reader) error) error {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return unpackError(err)
	}
	counted := &input.LimitedReader{R: unpacked, Left: u.bytesLeft, Err: errUnpackedTooLarge}
	readErr := read(counted)
	if errors.Is(readErr, errArchiveLimit) {
		return readErr
	}
	if _, err := io.Copy(io.Discard, counted); err != nil {
		return unpackError(err)
	}
	u.bytesLeft = min(u.bytesLeft, counted.Left) // a tar has counted the same bytes by its members
	return readErr
}

func (s *source) readTar(r io.Reader, u *unpacker) error {
	archive := tar.NewReader(r)
	var members []*source
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return s.keepMembers(members)
		}
		if err != nil {
			return unpackError(err)
		}
		if header.Typeflag == tar.TypeXGlobalHeader { // git's note of the commit
			continue
		}
		if err := u.admit(header.FileInfo()); err != nil {
			return err
		}
		member := s.member(header.Name, header.FileInfo())
		if member == nil {
			continue
		}
		if err := member.readMember(archive, u); err != nil {
			return err
		}
		members = append(members, member)
	}
}

func (s *source) readZip(r io.Reader, file *io.SectionReader, u *unpacker) error {
	if file == nil {
		held, err := io.ReadAll(&input.LimitedReader{R: r, Left: maxHeldZip, Err: errHeldZipTooLarge})
		if err != nil {
			return unpackError(err)
		}
		file = io.NewSectionReader(bytes.NewReader(held), 0, int64(len(held)))
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return unpackError(err)
	}
	for _, entry := range archive.File {
		if err := u.admit(entry.FileInfo()); err != nil {
			return err
		}
	}
	var members []*source
	for _, entry := range archive.File {
		member := s.member(entry.Name, entry.FileInfo())
		if member == nil {
			continue
		}
		if err := member.readZipped(entry, u); err != nil {
			return err
		}
		members = append(members, member)
	}
	return s.keepMembers(members)
}

func (s *source) readZipped(entry *zip.File, u *unpacker) error {
	const encrypted = 1
	if entry.Flags&encrypted != 0 {
		return errors.New("it has a password; unpack it first")
	}
	content, err := entry.Open()
	if err != nil {
		return unpackError(err)
	}
	defer content.Close()
	return s.readMember(content, u)
}

// admit counts a member by the size that it states. Neither kind of archive yields more than that.
func (u *unpacker) admit(info fs.FileInfo) error {
	u.membersLeft--
	switch {
	case u.membersLeft < 0:
		return errTooManyMembers
	case info.Size() < 0 || info.Size() > u.bytesLeft:
		return errUnpackedTooLarge
	}
	u.bytesLeft -= info.Size()
	return nil
}

// member returns nil for what a walk of a folder would pass over. The name is only ever shown.
func (s *source) member(name string, info fs.FileInfo) *source {
	inner := path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	if info.IsDir() || strings.Contains(inner, "/.") {
		return nil
	}
	member := s.settings.newSource(record.Input{
		Path: filepath.Join(s.Path, inner), Name: record.Stem(inner), InFolder: true,
	})
	member.modified = info.ModTime()
	if !info.Mode().IsRegular() {
		member.Err = fmt.Errorf("%w: it is not a plain file", ErrUnknownFormat)
	}
	return member
}

// readMember returns only an error that spoils the whole archive.
func (s *source) readMember(r io.Reader, u *unpacker) error {
	if s.Err == nil {
		s.Err = s.readPacked(r, u)
	}
	if errors.Is(s.Err, errArchiveLimit) {
		return s.Err
	}
	_, err := io.Copy(io.Discard, r) // to the checksum
	return unpackError(err)
}

func (s *source) keepMembers(members []*source) error {
	if len(members) == 0 {
		return fmt.Errorf("%w: the archive is empty", ErrNoMeasurement)
	}
	slices.SortStableFunc(members, func(a, b *source) int {
		const separator = string(filepath.Separator)
		return slices.Compare(strings.Split(a.Path, separator), strings.Split(b.Path, separator))
	})
	s.members = members
	return nil
}

func unpackError(err error) error {
	switch {
	case err == nil || errors.Is(err, errArchiveLimit):
		return err
	case errors.Is(err, zip.ErrAlgorithm):
		return errors.New("it is compressed in a way that perfdb does not read; unpack it first")
	}
	return fmt.Errorf("it cannot be unpacked, and may be cut short: %w", err)
}

// withMembers puts each archive's members in its place.
func withMembers(sources []*source) []*source {
	var all []*source
	for _, s := range sources {
		if s.Err == nil && s.members != nil {
			all = append(all, withMembers(s.members)...)
		} else {
			all = append(all, s)
		}
	}
	return all
}
