package remote

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"

	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	_ "gocloud.dev/blob/s3blob" // s3://
	"gocloud.dev/gcp"
)

func openCloud(ctx context.Context, location Location) (*blob.Bucket, error) {
	address := &url.URL{Scheme: location.scheme, Host: location.bucket}
	query := url.Values{}
	if location.scheme == "s3" {
		query = s3Defaults(location)
	}
	maps.Copy(query, location.query)
	if location.path != "" {
		query.Set("prefix", location.path+"/")
	}
	address.RawQuery = query.Encode()
	if location.scheme == gcsblob.Scheme {
		restore := avoidMissingDirectPath()
		defer restore()
	}
	if location.scheme == gcsblob.Scheme && os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		return openGoogle(ctx, address)
	}
	return blob.OpenBucket(ctx, address.String())
}

// The log has the checksums. The SDK prints a warning for each object without one
// of its own, and many servers other than Amazon's refuse an upload that has one.
func s3Defaults(location Location) url.Values {
	query := url.Values{"response_checksum_validation": {"when_required"}}
	endpoint := location.query.Get("endpoint") + os.Getenv("AWS_ENDPOINT_URL") + os.Getenv("AWS_ENDPOINT_URL_S3")
	if endpoint != "" && os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		query.Set("request_checksum_calculation", "when_required")
	}
	return query
}

// openGoogle finds the credentials itself, since the driver says on standard output that there are none.
func openGoogle(ctx context.Context, address *url.URL) (*blob.Bucket, error) {
	opener := &gcsblob.URLOpener{}
	query := address.Query()
	if query.Has("universe_domain") { // which only the driver's own opener reads
		return blob.OpenBucket(ctx, address.String())
	}
	if query.Get("anonymous") != "true" && query.Get("access_id") != "-" {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err != nil {
			return nil, fmt.Errorf("open gs://%s: %w; set GOOGLE_APPLICATION_CREDENTIALS, "+
				"or run gcloud auth application-default login", address.Host, err)
		}
		opener.TokenSource = gcp.CredentialsTokenSource(credentials)
		opener.Client, err = gcp.NewHTTPClient(gcp.DefaultTransport(), opener.TokenSource)
		if err != nil {
			return nil, err
		}
	}
	var openers blob.URLMux
	openers.RegisterBucket(gcsblob.Scheme, opener)
	return openers.OpenBucketURL(ctx, address)
}
