package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"gocloud.dev/gcerrors"

	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse/store"
)

// The SDKs repeat a failed request themselves, but not a reply that breaks off halfway.
const attempts = 3

var errSilent = errors.New("no answer")

// An operation may call allow to restart the wait for an answer, with some time on top.
type operation func(ctx context.Context, allow func(extra time.Duration)) error

func (b *Bucket) retry(ctx context.Context, verb, key string, op operation) error {
	for attempt := 1; ; attempt++ {
		err := b.watch(ctx, op)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case attempt == attempts || !mayPass(err):
			return &failure{verb + " " + b.name(key), err}
		}
		select {
		case <-time.After(b.pause << (attempt - 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *Bucket) watch(ctx context.Context, op operation) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(b.patience, func() { cancel(errSilent) })
	defer watchdog.Stop()
	err := op(ctx, func(extra time.Duration) { watchdog.Reset(b.patience + extra) })
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		return fmt.Errorf("%w for %v", errSilent, b.patience)
	}
	return err
}

// mayPass reports whether another attempt could end differently.
func mayPass(err error) bool {
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return false
	} else if _, triedAlready := errors.AsType[*retry.MaxAttemptsError](err); triedAlready {
		return false
	}
	for _, lasting := range []error{errSilent, store.ErrDamaged, syscall.ENOSPC} {
		if errors.Is(err, lasting) {
			return false
		}
	}
	code := gcerrors.Code(err)
	return code != gcerrors.NotFound && code != gcerrors.PermissionDenied && adviceFor(err) == ""
}

// A failure is a bucket's error, less what only the SDK's authors can use.
type failure struct {
	step  string
	cause error
}

func (f *failure) Unwrap() error { return f.cause }

var sdkNoise = lazy.MustCompile(`blob (\(key "[^"]*"\) )?\(code=\w+\): |operation error \w+: \w+, |https response error |RequestID: [^,]*, |HostID: [^,]*, |StatusCode: 0, |api error |get identity: get credentials: `)

func (f *failure) Error() string {
	cause := f.cause
	if exhausted, ok := errors.AsType[*retry.MaxAttemptsError](cause); ok {
		cause = exhausted.Err
	}
	text := f.step + ": " + strings.TrimRight(sdkNoise.ReplaceAllString(cause.Error(), ""), ": .")
	if advice := adviceFor(f.cause); advice != "" {
		text += "; " + advice
	}
	return text
}

// The SDKs have no error values for these.
var advice = []struct {
	sign   *lazy.Regexp
	wayOut string
}{
	{lazy.MustCompile(`NoSuchBucket|bucket doesn't exist`), "check the bucket's name, or create it"},
	{lazy.MustCompile(`(?i)region must be set|Invalid region|PermanentRedirect|AuthorizationHeaderMalformed`), "give the bucket's region, as AWS_REGION or ?region= in the URL"},
	{lazy.MustCompile(`get credentials|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken`), "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"},
	{lazy.MustCompile(`(?i)x-amz-(sdk-)?checksum|x-amz-trailer|aws-chunked|XAmzContentSHA256Mismatch`),
		"this server may not take the SDK's checksums; add request_checksum_calculation=when_required to the URL"},
	{lazy.MustCompile(`AccessDenied|code=PermissionDenied`), "pull needs the rights to list and read, and push also to write and delete"},
}

func adviceFor(err error) string {
	for _, known := range advice {
		if known.sign.MatchString(err.Error()) {
			return known.wayOut
		}
	}
	return ""
}
