# Makes a Secret, and a Widget that has the demo operator log its value and put it in an event.
value="hush-$1"
kubectl create secret generic unnamed --from-literal=password="$value"
kubectl create -f - <<END
apiVersion: demo.example.com/v1
kind: Widget
metadata: {name: x.$value, labels: {told: ""}}
spec: {text: $value}
END
