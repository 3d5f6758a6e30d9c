package remote

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

const folderScheme = "file"

// A Location is a folder, or a prefix in a bucket.
type Location struct {
	scheme string
	bucket string
	path   string // a folder's is absolute; a prefix has no slash at either end
	query  url.Values
}

var (
	anyURL = lazy.MustCompile(`^[A-Za-z][\w+.-]*://`)
	// A secret key may hold slashes, which url.Parse takes for the end of the host.
	withPassword = lazy.MustCompile(`^\w+://[^/:]*:.*@`)
	foreignURL   = lazy.MustCompile(`^(s3a|s3n|hdfs|abfss?|wasbs?|gcs|r2|local)://`)
)

// IsURL reports whether text starts with a scheme.
func IsURL(text string) bool { return anyURL.MatchString(text) }

// IsForeign reports whether text is a URL that SQL engines read, though Parse does not.
func IsForeign(text string) bool { return foreignURL.MatchString(text) }

// IsLocation tells a location from a REF.
func IsLocation(text string) bool {
	return IsURL(text) || filepath.IsAbs(text) || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")
}

// Parse reads s3://bucket/prefix, gs://bucket/prefix, file:///folder or a folder's path.
func Parse(text string) (Location, error) {
	location, err := parse(strings.TrimSpace(text))
	switch {
	case err == nil:
		return location, nil
	case strings.ContainsAny(text, "@?"): // a secret may be anywhere in a URL that is wrong
		return Location{}, fmt.Errorf("the remote's URL: %w", err)
	}
	return Location{}, fmt.Errorf("remote %q: %w", secret.RedactURL(text), err)
}

var (
	errForm        = errors.New("write s3://bucket/prefix, gs://bucket/prefix, file:///folder or ./folder")
	errEscape      = errors.New("in a URL, write % as %25 and # as %23; a folder's plain path needs neither")
	errCredentials = errors.New("credentials do not belong in the URL, which is remembered; give them as the cloud's own tools take them, such as AWS_ACCESS_KEY_ID")
)

func parse(text string) (Location, error) {
	if !IsLocation(text) {
		return Location{}, errForm
	} else if !IsURL(text) {
		return folder(text)
	}
	if HasCredentials(text) {
		return Location{}, errCredentials
	}
	address, err := url.Parse(text)
	if _, unescaped := errors.AsType[url.EscapeError](err); unescaped || strings.Contains(text, "#") {
		return Location{}, errEscape
	} else if err != nil {
		return Location{}, errForm
	}
	switch {
	case address.Scheme == folderScheme:
		return folderURL(address)
	case address.Scheme != "s3" && address.Scheme != "gs", address.Host == "":
		return Location{}, errForm
	case address.User != nil:
		return Location{}, errCredentials
	}
	query := address.Query()
	prefix := strings.Trim(path.Join("/", address.Path, query.Get("prefix")), "/")
	query.Del("prefix")
	return Location{address.Scheme, address.Host, prefix, query}, nil
}

// HasCredentials reports whether a URL has a password, or a secret among its options.
func HasCredentials(text string) bool {
	place, options, _ := strings.Cut(text, "?")
	query, _ := url.ParseQuery(options) // what it cannot read is never used
	for name, values := range query {
		if secret.IsName(name) || name == "endpoint" && strings.ContainsAny(strings.Join(values, ""), "@?") {
			return true
		}
	}
	return withPassword.MatchString(place)
}

func folderURL(address *url.URL) (Location, error) {
	switch {
	case address.RawQuery != "" || address.ForceQuery:
		return Location{}, errors.New("a folder takes no options; if ? is part of its name, give its plain path")
	case address.Host == "." || address.Host == "..":
		return folder(address.Host + address.Path)
	case address.Host != "" && address.Host != "localhost", address.Path == "":
		return Location{}, errors.New("a folder's URL has three slashes, as file:///mnt/perfdb; ./folder works too")
	}
	return folder(address.Path)
}

func folder(dir string) (Location, error) {
	dir, err := filepath.Abs(dir)
	return Location{scheme: folderScheme, path: dir}, err
}

// URL returns what Parse reads back, from any working directory.
func (l Location) URL() string {
	address := url.URL{Scheme: l.scheme, Host: l.bucket, Path: l.path, RawQuery: l.query.Encode()}
	return address.String()
}

// String names the place without the options for reaching it, as SQL engines take it.
func (l Location) String() string {
	return l.scheme + "://" + path.Join(l.bucket, l.path)
}

// Folder returns the path of a location that is a folder, and otherwise "".
func (l Location) Folder() string {
	if l.scheme != folderScheme {
		return ""
	}
	return l.path
}
