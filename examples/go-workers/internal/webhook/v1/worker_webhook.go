// Package v1 validates Workers.
package v1

import (
	"context"
	"fmt"
	"path"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	queuev1 "example.com/workers/api/v1"
)

// SetupWorker serves the webhook at /validate-queue-example-com-v1-worker.
func SetupWorker(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &queuev1.Worker{}).WithValidator(validator{}).Complete()
}

type validator struct{}

func (validator) ValidateCreate(_ context.Context, worker *queuev1.Worker) (admission.Warnings, error) {
	return nil, checkPinned(worker.Spec.Image)
}

func (validator) ValidateUpdate(_ context.Context, _, worker *queuev1.Worker) (admission.Warnings, error) {
	return nil, checkPinned(worker.Spec.Image)
}

func (validator) ValidateDelete(context.Context, *queuev1.Worker) (admission.Warnings, error) {
	return nil, nil
}

// checkPinned refuses an image that floats, since a change of the Secret would then also upgrade it.
func checkPinned(image string) error {
	// A colon before the last slash belongs to the registry's port.
	_, version, _ := strings.Cut(path.Base(image), ":")
	if version == "" || version == "latest" {
		return fmt.Errorf("spec.image %q must be pinned to a version or a digest", image)
	}
	return nil
}
