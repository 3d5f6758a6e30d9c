package deployment

import (
	"cmp"

	"perfdb/internal/text/input"
)

// autoscalersIn returns the specs of HorizontalPodAutoscalers and KEDA's ScaledObjects, by what they scale.
func autoscalersIn(objects []input.Node) index {
	autoscalers := index{}
	for _, object := range objects {
		if target := at(object, "spec", "scaleTargetRef"); target.IsSet() {
			name := cmp.Or(target.Get("kind").Text, "Deployment") + "/" + target.Get("name").Text
			autoscalers.add(namespaceOf(object), name, object.Get("spec"))
		}
	}
	return autoscalers
}

// autoscale marks the containers of an object that an autoscaler sizes. Unless
// the object says how many are ready, there are at least the autoscaler's fewest.
func autoscale(containers []Container, object input.Node, autoscalers index) {
	spec := autoscalers.find(namespaceOf(object), object.Get("kind").Text+"/"+at(object, "metadata", "name").Text)
	if !spec.IsSet() {
		return
	}
	fewest := count(first(spec.Get("minReplicas"), spec.Get("minReplicaCount")))
	for i := range containers {
		containers[i].Autoscaled = true
		if !at(object, "status", "readyReplicas").IsSet() {
			containers[i].Replicas = max(containers[i].Replicas, fewest)
		}
	}
}
