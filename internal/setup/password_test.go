package setup

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"perfdb/schema"
)

func TestAPasswordIsNoPartOfASetup(t *testing.T) {
	const tuning = "VLLM_ENABLE_NORM_PASS=1 TORCHINDUCTOR_CUSTOM_PASS=my.fuse vllm serve org/m"
	var plain, now schema.Setup
	Fill(&plain, Stated{LaunchCmd: tuning})
	Fill(&now, Stated{LaunchCmd: "DYN_ETCD_PASS=hunter2 VLLM_STORE_PASS=hunter2 LMCACHE_PWD=hunter2 " + tuning})
	want := map[string]string{"VLLM_ENABLE_NORM_PASS": "1", "TORCHINDUCTOR_CUSTOM_PASS": "my.fuse"}
	if !maps.Equal(now.Env, want) || now.ConfigID != plain.ConfigID || strings.Contains(fmt.Sprint(now), "hunter2") {
		t.Errorf("got %+v", now)
	}

	stored := plain
	stored.Env = overlay(want, map[string]string{"VLLM_STORE_PASS": "hunter2"})
	stored.ConfigID = "one that hashed the password"
	if !SameConfig(stored, now) {
		t.Error("a run that was stored with its password is another config")
	}
}
