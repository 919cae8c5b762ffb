// Package v1 defines the Worker kind. Keep config/crd/bases in step with it.
package v1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is where the API server serves Workers.
var GroupVersion = schema.GroupVersion{Group: "queue.example.com", Version: "v1"}

// AddToScheme makes Workers known to a client.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Worker{}, &WorkerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Worker is a program that takes its environment from a Secret.
type Worker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   WorkerSpec   `json:"spec"`
	Status WorkerStatus `json:"status,omitzero"`
}

// WorkerSpec says what to run. It has no count of replicas: that is left to an autoscaler.
type WorkerSpec struct {
	Image      string `json:"image"`
	SecretName string `json:"secretName"`
}

// WorkerStatus says what runs.
type WorkerStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// SecretDigest is the SHA-256 of the Secret's data, as last given to the Deployment.
	SecretDigest string             `json:"secretDigest,omitempty"`
	Conditions   []metav1.Condition `json:"conditions,omitempty"`
}

// WorkerList is what a list of Workers returns.
type WorkerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Worker `json:"items"`
}

// DeepCopy returns a Worker that shares no memory with this one.
func (w *Worker) DeepCopy() *Worker {
	out := *w
	w.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (w *Worker) DeepCopyObject() runtime.Object {
	return w.DeepCopy()
}

// DeepCopyObject implements runtime.Object.
func (l *WorkerList) DeepCopyObject() runtime.Object {
	out := WorkerList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return &out
}
