include: [table2.yaml]
params: {epochs: 5, test_clouds: 1}
