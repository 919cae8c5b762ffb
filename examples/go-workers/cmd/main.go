// The manager runs the Worker controller and its webhook.
package main

import (
	"errors"
	"flag"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	queuev1 "example.com/workers/api/v1"
	"example.com/workers/internal/controller"
	webhookv1 "example.com/workers/internal/webhook/v1"
)

func main() {
	leaderElect := flag.Bool("leader-elect", false, "reconcile only while holding the Lease")
	certDir := flag.String("webhook-cert-path", "", "the directory with tls.crt and tls.key")
	flag.Parse()
	ctrl.SetLogger(zap.New())

	if err := run(*leaderElect, *certDir); err != nil {
		ctrl.Log.Error(err, "the manager failed")
		os.Exit(1)
	}
}

func run(leaderElect bool, certDir string) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), queuev1.AddToScheme(scheme)); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:                 scheme,
		LeaderElection:         leaderElect,
		LeaderElectionID:       "workers.example.com",
		HealthProbeBindAddress: ":8081",
		Metrics:                metricsserver.Options{BindAddress: "0"},
		WebhookServer:          webhook.NewServer(webhook.Options{CertDir: certDir}),
	})
	if err != nil {
		return err
	}
	if err := errors.Join(
		controller.SetupWorker(manager),
		webhookv1.SetupWorker(manager),
		manager.AddReadyzCheck("webhook", manager.GetWebhookServer().StartedChecker()),
	); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
