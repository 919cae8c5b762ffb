// Package controller runs each Worker as a Deployment, which rolls when the Worker's Secret changes.
package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	metaac "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	queuev1 "example.com/workers/api/v1"
)

const (
	workerLabel      = "queue.example.com/worker"
	digestAnnotation = "queue.example.com/secret-digest"
)

// SetupWorker adds the controller to the manager.
func SetupWorker(manager ctrl.Manager) error {
	r := reconciler{manager.GetClient()}
	return ctrl.NewControllerManagedBy(manager).
		For(&queuev1.Worker{}).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.workersUsing)).
		Complete(r)
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var worker queuev1.Worker
	if err := r.Get(ctx, request.NamespacedName, &worker); err != nil || worker.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := worker.DeepCopy()
	if err := r.deploy(ctx, &worker); err != nil {
		return ctrl.Result{}, err
	}
	worker.Status.ObservedGeneration = worker.Generation
	if equality.Semantic.DeepEqual(before.Status, worker.Status) {
		return ctrl.Result{}, nil
	}
	err := r.Status().Update(ctx, &worker)
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // the newer version brings another pass
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

// deploy applies the Worker's Deployment, and notes the outcome in the Worker's status.
func (r reconciler) deploy(ctx context.Context, worker *queuev1.Worker) error {
	var secret corev1.Secret
	err := r.Get(ctx, client.ObjectKey{Namespace: worker.Namespace, Name: worker.Spec.SecretName}, &secret)
	if apierrors.IsNotFound(err) {
		// Pods that run keep their environment, so the Deployment is left as it is.
		setReady(worker, metav1.ConditionFalse, "SecretMissing", err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	data, err := json.Marshal(secret.Data) // with sorted keys
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(data))

	// A server-side apply leaves alone what others set, such as replicas or a restart's annotation.
	deployment := deploymentOf(worker, digest)
	if err := r.Apply(ctx, deployment, client.FieldOwner("workers"), client.ForceOwnership); err != nil {
		return err
	}
	worker.Status.SecretDigest = digest
	if isRolledOut(deployment) {
		setReady(worker, metav1.ConditionTrue, "RolledOut", "Every pod has the present Secret")
	} else {
		setReady(worker, metav1.ConditionFalse, "RollingOut", "The Deployment is rolling out")
	}
	return nil
}

func (r reconciler) workersUsing(ctx context.Context, secret client.Object) []ctrl.Request {
	var workers queuev1.WorkerList
	if err := r.List(ctx, &workers, client.InNamespace(secret.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Workers could not be listed")
	}
	var requests []ctrl.Request
	for _, worker := range workers.Items {
		if worker.Spec.SecretName == secret.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&worker)})
		}
	}
	return requests
}

func deploymentOf(worker *queuev1.Worker, digest string) *appsac.DeploymentApplyConfiguration {
	labels := map[string]string{workerLabel: worker.Name}
	owner := metaac.OwnerReference().
		WithAPIVersion(queuev1.GroupVersion.String()).WithKind("Worker").
		WithName(worker.Name).WithUID(worker.UID).WithController(true)
	container := coreac.Container().WithName("worker").WithImage(worker.Spec.Image).
		WithEnvFrom(coreac.EnvFromSource().WithSecretRef(coreac.SecretEnvSource().WithName(worker.Spec.SecretName)))
	template := coreac.PodTemplateSpec().
		WithLabels(labels).
		WithAnnotations(map[string]string{digestAnnotation: digest}).
		WithSpec(coreac.PodSpec().WithContainers(container))
	return appsac.Deployment(worker.Name, worker.Namespace).
		WithLabels(labels).
		WithOwnerReferences(owner).
		WithSpec(appsac.DeploymentSpec().
			WithSelector(metaac.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(template))
}

// isRolledOut reads the API server's reply to an apply.
func isRolledOut(deployment *appsac.DeploymentApplyConfiguration) bool {
	status, wanted := valueOf(deployment.Status), valueOf(deployment.Spec.Replicas)
	return valueOf(status.ObservedGeneration) == valueOf(deployment.Generation) &&
		valueOf(status.Replicas) == wanted &&
		valueOf(status.UpdatedReplicas) == wanted &&
		valueOf(status.AvailableReplicas) == wanted
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func setReady(worker *queuev1.Worker, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&worker.Status.Conditions, metav1.Condition{
		Type: "Ready", Status: status, Reason: reason, Message: message, ObservedGeneration: worker.Generation,
	})
}
