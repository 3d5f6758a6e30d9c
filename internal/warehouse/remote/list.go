package remote

import (
	"context"
	"encoding/hex"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"
)

// A lister returns the objects in a folder of the bucket, by name.
type lister func(ctx context.Context, folder string) (map[string]object, error)

// list is the lister that sees every object.
func (b *Bucket) list(ctx context.Context, folder string) (map[string]object, error) {
	if dir := b.location.Folder(); dir != "" {
		return listFolder(filepath.Join(dir, folder))
	}
	return b.listFrom(ctx, folder, "")
}

// listRuns is the lister for a folder whose names begin with run ids. Each page must wait for the one
// before, so it lists a long folder by first digit, all at once. There it may miss other names.
func (b *Bucket) listRuns(ctx context.Context, folder string) (map[string]object, error) {
	if b.location.Folder() != "" {
		return b.list(ctx, folder)
	}
	objects := map[string]object{}
	next, err := b.listPage(ctx, folder, "", blob.FirstPageToken, objects)
	if err != nil || len(next) == 0 {
		return objects, err
	}
	var last string
	for name := range objects {
		last = max(last, name)
	}
	digits := strings.Split("0123456789abcdef", "")
	listings := make([]map[string]object, len(digits))
	group, ctx := errgroup.WithContext(ctx)
	for i, digit := range digits {
		if digit < last && !strings.HasPrefix(last, digit) {
			continue // the first page has all of these
		}
		group.Go(func() (err error) {
			listings[i], err = b.listFrom(ctx, folder, digit)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, listing := range listings {
		maps.Copy(objects, listing)
	}
	return objects, nil
}

// listFrom returns the objects whose names have a prefix.
func (b *Bucket) listFrom(ctx context.Context, folder, prefix string) (objects map[string]object, err error) {
	objects = map[string]object{}
	for token := blob.FirstPageToken; len(token) > 0 && err == nil; {
		token, err = b.listPage(ctx, folder, prefix, token, objects)
	}
	return objects, err
}

func (b *Bucket) listPage(
	ctx context.Context, folder, prefix string, token []byte, into map[string]object,
) (next []byte, err error) {
	const pageSize = 1000
	err = b.retry(ctx, "list", folder, func(ctx context.Context, _ func(time.Duration)) (err error) {
		var page []*blob.ListObject
		page, next, err = b.objects.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: folder + "/" + prefix})
		for _, listed := range page {
			name := listed.Key[min(len(folder)+1, len(listed.Key)):]
			into[name] = object{hex.EncodeToString(listed.MD5), listed.Size}
		}
		return err
	})
	return next, err
}
